/* Records as rows of their table. */
#pragma once

#include "central/sql.h"
#include "common/record.h"

/* Adds the record, or replaces the one with its key. */
void records_put(Sql *sql, const Record *record);

/* A query for whole records, with `rest` after its FROM. The caller frees it. */
char *records_select(const char *rest);

/* For a row of such a query. */
void record_from_row(const SqlRow *row, Record *record);
