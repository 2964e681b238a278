/* Records as rows of their table. */
#pragma once

#include "central/sql.h"
#include "common/record.h"

/* These follow FROM records. SQLite has no statistics, and would not know that few are open. */
#define OPEN_RECORDS "/* among the open ones */ WHERE state <> 'finished'"
#define FINISHED_RECORDS "WHERE state = 'finished'"

/* Adds the record, or replaces the one with its key. */
void records_put(Sql *sql, const Record *record);

/* A query for whole records, with `rest` after its FROM. The caller frees it. */
char *records_select(const char *rest);

/* For a row of such a query. */
void record_from_row(const SqlRow *row, Record *record);
