/* Creates and upgrades central's tables, which central/store/tables.h defines. */
#pragma once

#include "central/sql/sql.h"

extern const SqlSchema central_schema;

/* Does the part of an upgrade that SQL cannot do, if any is left. Call it once as central starts,
 * after the first sql_open and before any request. */
int schema_finish_upgrade(Sql *sql, Error *error);
