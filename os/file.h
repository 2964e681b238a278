/* Reads and replaces whole text files. */
#pragma once

#include <time.h>

#include "common/error.h"

#define TEXT_FILE_SIZE_MAX (16 << 20)

/* Drops a byte order mark, and makes line ends and no-break spaces plain. The caller frees the
 * text. */
int file_read_text(const char *path, char **text, Error *error);

/* Replaces the file in one step, so a reader never sees a part of it. Anyone may read the new file.
 * `modified` is its modification time, or 0 for now. */
int file_replace(const char *path, const char *text, time_t modified, Error *error);

/* Does the same for a file that an admin maintains. The file keeps its owner and its mode, and a
 * symbolic link to it stays a link. */
int file_rewrite(const char *path, const char *text, Error *error);
