/* Reads one INI file with inih and reports each header and assignment with its line. */
#pragma once

#include "common/error.h"

/* A handler returns a negative errno to stop. "FILE:LINE: " is put in front of its message. */
typedef struct IniHandlers {
	int (*section)(void *context, unsigned line, char *title, Error *error);
	int (*assignment)(void *context, unsigned line, const char *key, char *value, Error *error);
} IniHandlers;

/* Returns 0 if the file has nothing but white space, and else 1. */
int inifile_read(const char *path, const IniHandlers *handlers, void *context, Error *error);
