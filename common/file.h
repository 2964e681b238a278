/* Text files that people write. */
#pragma once

#include "common/error.h"

#define TEXT_FILE_SIZE_MAX (16 << 20)

/* The whole file, without a byte order mark and with plain spaces and line ends. The caller frees
 * it.
 */
int file_read_text(const char *path, char **text, Error *error);
