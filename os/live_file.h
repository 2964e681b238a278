/* A file that counts only for as long as its writer lives. Anyone may read it, and no reader can
 * delay the writer. It belongs on a file system in memory. */
#pragma once

#include "common/error.h"

/* Replaces the file, or on failure removes it. `*held` is the writer's hold on it, and -1 at first.
 */
int live_file_write(const char *path, const char *text, int *held, Error *error);

/* NULL if there is no such file, or its writer is gone. The caller frees it. */
char *live_file_read(const char *path);
