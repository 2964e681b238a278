/* Stores and finds the records of finished jobs, which are the rows of the table `records`. */
#pragma once

#include "central/sql/sql.h"
#include "protocol/wire.h"

/* A job's length class is the number of digits in its whole hours, from 1 to 5. The class limits
 * how long after a period a job of that period can have ended. So a search by class can stop there,
 * and need not read up to the present. */
#define LENGTH_CLASS "length(CAST(wall_usec / 3600000000 AS TEXT))"
#define OF_ANY_LENGTH LENGTH_CLASS " IN (1, 2, 3, 4, 5)"

/* The condition of the index held_records. SQLite uses the index only for exactly this text. */
#define WAS_STOPPED "end_reason NOT IN ('exited', 'lost')"
#define IS_HOLD "(" WAS_STOPPED " OR observed IS NOT NULL)"

/* In a query for records_query_period, this selects the jobs that ran between $1 and $2. */
#define RECORDS_IN_PERIOD                                                                          \
	" FROM records WHERE " LENGTH_CLASS " = $4"                                                \
	" AND ended_usec >= $1 AND ended_usec < $5 AND started_usec + 0 < $2"

/* Sends the query once for each length class. `extra` is its $3. */
void records_query_period(Sql *sql, SqlRowHandler on_row, void *context, const char *query,
			  Period period, uint64_t extra);

/* The table must not have a row with this record's key. */
void records_insert(Sql *sql, const Record *record);

/* Finds the record's attempt under `node`, which need not be the record's own node. */
void records_find(Sql *sql, const char *node, const Record *record, SqlRowHandler on_row,
		  void *context);

void records_remove(Sql *sql, const Record *record);

/* The columns to select for a row that record_from_row can read. */
const char *records_columns(void);
void record_from_row(const SqlRow *row, Record *record);
