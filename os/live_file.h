/* Publishes a file that is valid only while its writer is alive. Anyone may read it, and no reader
 * can delay the writer. Keep it on a file system in memory. */
#pragma once

#include "common/error.h"

/* Replaces the file, or on failure removes it. `*lock_fd` holds the writer's lock, and starts as
 * -1. */
int live_file_write(const char *path, const char *text, int *lock_fd, Error *error);

/* Returns NULL if the file does not exist or its writer is gone. The caller frees the text. */
char *live_file_read(const char *path);
