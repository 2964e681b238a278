/* What sql.c needs of a database. */
#pragma once

#include "central/sql/sql.h"

typedef struct SqlDriver {
	int (*begin)(void *link, bool writes, Error *error);
	/* `number` counts the different queries from 0, for the driver to prepare each once. */
	int (*send)(void *link, size_t number, const char *query, const SqlValue *values,
		    size_t count, SqlRowHandler on_row, void *context, Error *error);
	int (*wait)(void *link, Error *error);
	/* Drops all that is waiting, without a call to any handler. */
	void (*roll_back)(void *link);
	void (*close)(void *link);
	/* NULL where a transaction that writes is alone anyway. */
	const char *lock_query, *shared_lock_query;
} SqlDriver;

#define SQL_QUERIES_MAX 128

extern const SqlDriver sqlite_driver, postgres_driver;

int sqlite_open(const char *path, const Schema *schema, void **link, Error *error);
int postgres_open(const char *connection_string, const Schema *schema, void **link, Error *error);
