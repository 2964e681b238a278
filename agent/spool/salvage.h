/* Makes a new spool from what can still be read of a damaged one. */
#pragma once

#include "os/database.h"

/* As spool_open, after a check of the whole file. A damaged one is kept as PATH.damaged. */
int spool_open_or_salvage(const char *path, sqlite3 **spool, Error *error);
