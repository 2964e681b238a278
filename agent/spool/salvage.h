/* Makes a new spool from what can still be read of a damaged one. */
#pragma once

#include "os/database.h"

/* Opens the spool, and checks the whole file. A damaged file is replaced, and kept as
 * PATH.damaged. */
int spool_open_or_salvage(const char *path, sqlite3 **spool, Error *error);
