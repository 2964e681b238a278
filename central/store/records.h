/* The records of finished jobs, as rows of their table. */
#pragma once

#include "central/sql/sql.h"
#include "protocol/wire.h"

/* The digits of a job's whole hours, from 1 to 5. They bound how long after a period a job of that
 * period can have ended, so that a search need not go on to the present. */
#define LENGTH_CLASS "length(CAST(wall_usec / 3600000000 AS TEXT))"
#define OF_ANY_LENGTH LENGTH_CLASS " IN (1, 2, 3, 4, 5)"

/* For a query of records_ask_by_length: those that ran between $1 and $2. */
#define RECORDS_IN_PERIOD                                                                          \
	" FROM records WHERE " LENGTH_CLASS " = $4"                                                \
	" AND ended_usec >= $1 AND ended_usec < $5 AND started_usec + 0 < $2"

/* Sends the query once for each class. `extra` is its $3. */
void records_ask_by_length(Sql *sql, SqlRowHandler on_row, void *context, const char *query,
			   Period period, uint64_t extra);

/* How much of a job lies in a period that it ran in, from 0 to 1. */
double records_part_in(const Record *record, Period period);

/* No row may have its key. */
void records_put(Sql *sql, const Record *record);

/* The row of this record's attempt under that node. */
void records_find(Sql *sql, const char *node, const Record *record, SqlRowHandler on_row,
		  void *context);

/* The row that has this record's key. */
void records_remove(Sql *sql, const Record *record);

/* What to select for a whole record, and how to read such a row. */
const char *records_columns(void);
void record_from_row(const SqlRow *row, Record *record);
