/* Backs up central's SQLite file, and prepares a restored one for use. */
#pragma once

#include "common/error.h"

/* Writes the database as it is at one moment, while central may be running. The target is replaced
 * only by a whole copy. */
int backup_write(const char *database, const char *target, Error *error);

/* If the file is a restored backup, removes the write-ahead log of the database that it replaced.
 * Call it before this process opens the database. */
void backup_remove_stale_log(const char *database);
