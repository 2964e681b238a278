/* Central's tables, the same in SQLite and in PostgreSQL. */
#pragma once

#include "central/sql/sql.h"

extern const Schema central_schema;

/* The part of an upgrade that is not SQL. Call it once as central starts, between the first
 * sql_open and any request. It does nothing if no upgrade is under way. */
int schema_finish_upgrade(Sql *sql, Error *error);
