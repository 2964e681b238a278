/* Text files, whole. */
#pragma once

#include <time.h>

#include "common/error.h"

#define TEXT_FILE_SIZE_MAX (16 << 20)

/* The whole file, without a byte order mark and with plain spaces and line ends. The caller frees
 * it. */
int file_read_text(const char *path, char **text, Error *error);

/* A reader sees the old file or the new one, never a part. Anyone may read it. `modified` is its
 * time, or 0 for now. */
int file_replace(const char *path, const char *text, time_t modified, Error *error);

/* The same for a file that an admin keeps. The file keeps its owner and its mode, and a symbolic
 * link stays a link to it. */
int file_rewrite(const char *path, const char *text, Error *error);
