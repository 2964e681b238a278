/* Central's tables, the same in SQLite and in PostgreSQL. */
#pragma once

#include "central/sql.h"

extern const Schema central_schema;

/* The part of an upgrade that is not SQL. It comes after each opening, before any request. */
int schema_finish_upgrade(Sql *sql, Error *error);
