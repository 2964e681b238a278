/* One interface to SQLite and PostgreSQL, so that each query is written once.
 *
 * Every query runs in a transaction. Sending a query does not wait for its result, so on PostgreSQL
 * a hundred queries cost one round trip. The row handlers have run once sql_wait or sql_end
 * returns. After a failure the rest of the transaction is skipped, and both of those report it. */
#pragma once

#include "central/sql/driver.h"
#include "common/json.h"

typedef struct Sql Sql;

static inline SqlValue sql_count(uint64_t count)
{
	return (SqlValue){ SQL_INTEGER, count == USEC_INFINITY, .integer = (int64_t)count };
}

static inline SqlValue sql_real(double real)
{
	return (SqlValue){ SQL_REAL, .real = real };
}

static inline SqlValue sql_text(const char *text)
{
	return (SqlValue){ SQL_TEXT, !text, .text = text };
}

bool sql_is_postgres(const char *location);

/* `location` is a file or a PostgreSQL connection string, and must outlive `sql`. The schema is
 * brought up to date. */
int sql_open(const char *location, const SqlSchema *schema, Sql **sql, Error *error);
void sql_close(Sql *sql);
DEFINE_AUTO(Sql, sql_close);

/* A transaction that only reads sees the database as it was at one moment. */
void sql_begin(Sql *sql, bool writes);

/* Keeps out every other transaction that locks this name, until the end of this one. */
void sql_lock(Sql *sql, const char *name);

/* Keeps out sql_lock of this name, but not another sql_lock_shared. */
void sql_lock_shared(Sql *sql, const char *name);

void sql_send(Sql *sql, SqlRowHandler on_row, void *context, const char *query,
	      const SqlValue *values, size_t count);

/* The values for $1, $2 and so on follow the query. */
#define sql_each(sql, on_row, context, query, ...)                                                 \
	sql_send((sql), (on_row), (context), (query), (const SqlValue[]){ __VA_ARGS__ },           \
		 sizeof((const SqlValue[]){ __VA_ARGS__ }) / sizeof(SqlValue))
#define sql_do(sql, query, ...) sql_each((sql), NULL, NULL, (query), __VA_ARGS__)

int sql_wait(Sql *sql, Error *error);

/* Commits if `result` is not negative, else rolls back. Returns the outcome. */
int sql_end(Sql *sql, int result, Error *error);

/* A row handler that sets a uint64_t from the first column, unless that column is NULL. */
void sql_take_count(void *count, const SqlRow *row);

/* A row handler that appends the row to a JSON array, as an object with the columns' names. */
void sql_take_object(void *array, const SqlRow *row);
