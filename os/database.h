/* Opens and queries SQLite files, for the spool and for central. The files are durable, have a
 * format version, and have one writer at a time. A damaged file fails with -EUCLEAN. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/cleanup.h"
#include "common/error.h"

DEFINE_AUTO(sqlite3, sqlite3_close_v2);
DEFINE_AUTO(sqlite3_stmt, sqlite3_finalize);

typedef struct Schema {
	const char *what;       /* "spool", for messages */
	int32_t application_id; /* tells this kind of file from any other SQLite file */
	/* Step N upgrades version N to N + 1, so steps are only ever added. NULL ends the list. */
	const char *const *steps;
} Schema;

/* Opens or creates the file and brings it to the newest version. A file of another kind or from a
 * newer release is refused untouched. */
int database_open(const char *path, const Schema *schema, sqlite3 **database, Error *error);

/* Opens a file of that kind as it is, at any version that this release knows. */
int database_open_to_read(const char *path, const Schema *schema, sqlite3 **database, Error *error);

int database_run(sqlite3 *database, const char *sql, Error *error);
int database_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **statement, Error *error);

/* Returns 1 if there is a row to read. Returns 0 at the end, and resets the statement. */
int database_step(sqlite3_stmt *statement, Error *error);

/* Runs a statement whose parameters ?1, ?2 and so on are the integers that follow it. `result`, if
 * it is not NULL, gets the first column of the first row, or else 0. */
#define database_query(database, result, error, sql, ...)                                          \
	database_query_with((database), (sql), (const int64_t[]){ 0, __VA_ARGS__ }, (result),      \
			    (error))

/* parameters[0] is not used, since SQLite counts parameters from 1. */
int database_query_with(sqlite3 *database, const char *sql, const int64_t *parameters,
			int64_t *result, Error *error);

/* Ends a transaction: commits if `result` is not negative, else rolls back. Returns the outcome. */
int database_finish(sqlite3 *database, int result, Error *error);

/* The text in a column, or "" for NULL. */
const char *database_text(sqlite3_stmt *statement, int column);
