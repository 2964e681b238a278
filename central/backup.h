/* Copies of central's SQLite file. */
#pragma once

#include "common/error.h"

/* Writes the database as it is at one moment, while central may be running. The target is replaced
 * only by a whole copy. */
int backup_write(const char *database, const char *target, Error *error);

/* If the file is a backup that was put in place, removes what the database before it left beside
 * it. Call it before this process opens the database. */
void backup_drop_foreign_log(const char *database);
