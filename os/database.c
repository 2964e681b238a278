#include "os/database.h"

#include <errno.h>

#include "common/memory.h"

#define BUSY_TIMEOUT_MSEC 5000

static int fail_database(sqlite3 *database, Error *error)
{
	int code = sqlite3_errcode(database);

	return fail(error, code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? -EUCLEAN : -EIO,
		    "%s: %s", sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
}

int database_run(sqlite3 *database, const char *sql, Error *error)
{
	if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
		return fail_database(database, error);
	return 0;
}

int database_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **statement, Error *error)
{
	if (sqlite3_prepare_v2(database, sql, -1, statement, NULL) != SQLITE_OK)
		return fail_database(database, error);
	return 0;
}

int database_step(sqlite3_stmt *statement, Error *error)
{
	int result = sqlite3_step(statement);
	if (result == SQLITE_ROW)
		return 1;

	int r = result == SQLITE_DONE ? 0 : fail_database(sqlite3_db_handle(statement), error);
	sqlite3_reset(statement);
	return r;
}

int database_query_with(sqlite3 *database, const char *sql, const int64_t *parameters,
			int64_t *result, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *statement = NULL;

	int r = database_prepare(database, sql, &statement, error);
	if (r < 0)
		return r;

	for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++)
		sqlite3_bind_int64(statement, i, parameters[i]);
	r = database_step(statement, error);
	if (result)
		*result = r > 0 ? sqlite3_column_int64(statement, 0) : 0;
	return r < 0 ? r : 0;
}

int database_finish(sqlite3 *database, int result, Error *error)
{
	if (result >= 0)
		result = database_run(database, "COMMIT", error);
	if (result < 0)
		sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
	return result;
}

const char *database_text(sqlite3_stmt *statement, int column)
{
	const unsigned char *text = sqlite3_column_text(statement, column);

	return text ? (const char *)text : "";
}

/* The file's format version, which is 0 for a new file. */
static int read_version(sqlite3 *database, const Schema *schema, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;
	const char *path = sqlite3_db_filename(database, "main");
	int newest = 0;

	int r = database_prepare(
		database,
		"SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
		" FROM pragma_application_id, pragma_user_version",
		&query, error);
	if (r >= 0)
		r = database_step(query, error);
	if (r < 0 || sqlite3_column_int(query, 2) == 0)
		return r < 0 ? r : 0;

	int version = sqlite3_column_int(query, 1);
	if (sqlite3_column_int(query, 0) != schema->application_id || version < 1)
		return fail(error, -EMEDIUMTYPE, "%s is not a cgquota %s", path, schema->what);

	while (schema->steps[newest])
		newest++;
	if (version > newest)
		return fail(
			error, -EPROTONOSUPPORT,
			"%s has format version %d and this release reads up to %d. Upgrade cgquota.",
			path, version, newest);
	return version;
}

/* Returns the file's format version. */
static int open_file(const char *path, int flags, const Schema *schema, sqlite3 **database,
		     Error *error)
{
	if (sqlite3_open_v2(path, database, flags, NULL) != SQLITE_OK)
		return fail(error, -EIO, "%s: %s", path, sqlite3_errmsg(*database));
	sqlite3_busy_timeout(*database, BUSY_TIMEOUT_MSEC);
	return read_version(*database, schema, error);
}

int database_open_to_read(const char *path, const Schema *schema, sqlite3 **database, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *opened = NULL;

	int version = open_file(path, SQLITE_OPEN_READONLY, schema, &opened, error);
	if (version <= 0)
		return version < 0 ? version : fail(error, -ENODATA, "%s is empty", path);

	*database = TAKE(opened);
	return 0;
}

int database_open(const char *path, const Schema *schema, sqlite3 **database, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *opened = NULL;

	int version =
		open_file(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, schema, &opened, error);
	if (version < 0)
		return version;

	int r = database_run(opened, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", error);
	for (; r >= 0 && schema->steps[version]; version++) {
		AUTO_FREE char *step = string_format(
			"BEGIN; %s; PRAGMA application_id = %d; PRAGMA user_version = %d",
			schema->steps[version], schema->application_id, version + 1);
		r = database_finish(opened, database_run(opened, step, error), error);
	}
	if (r < 0)
		return r;

	*database = TAKE(opened);
	return 0;
}
