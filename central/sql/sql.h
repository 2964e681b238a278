/* One way to talk to SQLite and to PostgreSQL, so that each query is written once.
 *
 * Queries are in PostgreSQL's dialect, and all run in a transaction. They are sent, not awaited: on
 * PostgreSQL a hundred cost one round trip. Row handlers have run once sql_wait or sql_end returns.
 * After a failure the rest of the transaction is skipped, and those two report it. */
#pragma once

#include <stdbool.h>

#include "common/json.h"
#include "os/database.h"

typedef struct Sql Sql;

typedef enum SqlType {
	SQL_INTEGER,
	SQL_REAL,
	SQL_TEXT,
} SqlType;

typedef struct SqlValue {
	SqlType type;
	bool is_null; /* the members are then 0 and "" */
	int64_t integer;
	double real; /* in a row, an integer has this too */
	const char *text;
} SqlValue;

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

#define SQL_COLUMNS_MAX 48

/* Valid during the handler's call, in which it must send nothing. */
typedef struct SqlRow {
	size_t count;
	const char *names[SQL_COLUMNS_MAX];
	SqlValue at[SQL_COLUMNS_MAX];
} SqlRow;

typedef void (*SqlRowHandler)(void *context, const SqlRow *row);

bool sql_is_postgres(const char *location);

/* `location` is a file, or a PostgreSQL connection string. The schema is brought up to date. */
int sql_open(const char *location, const Schema *schema, Sql **sql, Error *error);
void sql_close(Sql *sql);
DEFINE_AUTO(Sql, sql_close);

/* A transaction that only reads sees one moment throughout. */
void sql_begin(Sql *sql, bool writes);

/* Keeps out every other transaction that locks this name, until the end of this one. */
void sql_lock(Sql *sql, const char *name);

/* The same, but for those that also only share it. */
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

/* Row handlers. The first sets a uint64_t from the first column, unless that is NULL. The second
 * appends to a JSON array an object that is keyed by the names of the columns. */
void sql_take_count(void *count, const SqlRow *row);
void sql_take_object(void *array, const SqlRow *row);
