/* Finds the files of central/web/page/, which are built into the program. */
#pragma once

typedef struct WebFile {
	const char *path;
	const char *type;
	const char *text;
} WebFile;

/* Returns NULL for an unknown path. */
const WebFile *web_file_find(const char *path);
