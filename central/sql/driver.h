/* The values that queries take and return, and the operations that each kind of database provides.
 */
#pragma once

#include <stdbool.h>

#include "os/database.h"

typedef enum SqlType {
	SQL_INTEGER,
	SQL_REAL,
	SQL_TEXT,
} SqlType;

typedef struct SqlValue {
	SqlType type;
	bool is_null; /* the members are then 0 and "" */
	int64_t integer;
	double real; /* in a result, this is set for an integer too */
	const char *text;
} SqlValue;

#define SQL_COLUMNS_MAX 48

/* A row is valid only while its handler runs. The handler must not send a query. */
typedef struct SqlRow {
	size_t count;
	const char *names[SQL_COLUMNS_MAX];
	SqlValue at[SQL_COLUMNS_MAX];
} SqlRow;

typedef void (*SqlRowHandler)(void *context, const SqlRow *row);

/* The steps that build and upgrade the tables. Both lists have the same versions. */
typedef struct SqlSchema {
	Schema sqlite;
	const char *const *postgres_steps;
} SqlSchema;

typedef struct SqlDriver {
	/* The caller closes the session even if this fails. */
	int (*open)(const char *location, const SqlSchema *schema, void **session, Error *error);
	int (*begin)(void *session, bool writes, Error *error);
	/* Each distinct query has its own `number`, so that the driver prepares it only once. */
	int (*send)(void *session, size_t number, const char *query, const SqlValue *values,
		    size_t count, SqlRowHandler on_row, void *context, Error *error);
	int (*wait)(void *session, Error *error);
	/* Drops the pending results without calling their handlers. */
	void (*roll_back)(void *session);
	void (*close)(void *session);
	/* NULL if the database allows only one writer at a time. */
	const char *lock_query, *shared_lock_query;
} SqlDriver;

#define SQL_QUERIES_MAX 128

extern const SqlDriver sqlite_driver, postgres_driver;
