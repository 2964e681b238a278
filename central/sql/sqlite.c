/* The driver for SQLite, which runs each query as it is sent. */
#include "central/sql/driver.h"
#include "common/memory.h"

/* Debian's SQLite overwrites each freed page with zeros unless secure_delete is FAST, and every
 * report frees pages. The limit on the log's size takes back the space that an upgrade used. */
#define TUNING                                                                                     \
	"PRAGMA cache_size = -32768; PRAGMA secure_delete = FAST;"                                 \
	"PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728"

typedef struct Statement {
	sqlite3_stmt *prepared;
	/* The position of $1, $2 and so on. SQLite numbers them in the order in which they appear.
	 */
	int positions[SQL_COLUMNS_MAX];
} Statement;

typedef struct Session {
	sqlite3 *database;
	Statement statements[SQL_QUERIES_MAX];
} Session;

/* SQLite lacks PostgreSQL's least() and greatest(). These take two numbers, neither of them NULL.
 */
static bool first_is_less(sqlite3_value **values)
{
	return sqlite3_value_double(values[0]) < sqlite3_value_double(values[1]);
}

static void least(sqlite3_context *context, int count, sqlite3_value **values)
{
	sqlite3_result_value(context, values[first_is_less(values) ? 0 : 1]);
}

static void greatest(sqlite3_context *context, int count, sqlite3_value **values)
{
	sqlite3_result_value(context, values[first_is_less(values) ? 1 : 0]);
}

static int session_begin(void *context, bool writes, Error *error)
{
	const Session *session = context;

	return database_run(session->database, writes ? "BEGIN IMMEDIATE" : "BEGIN", error);
}

static void bind_value(sqlite3_stmt *statement, int index, const SqlValue *value)
{
	if (value->is_null)
		sqlite3_bind_null(statement, index);
	else if (value->type == SQL_INTEGER)
		sqlite3_bind_int64(statement, index, value->integer);
	else if (value->type == SQL_REAL)
		sqlite3_bind_double(statement, index, value->real);
	else
		sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
}

static void read_row(sqlite3_stmt *statement, SqlRow *row)
{
	row->count = (size_t)sqlite3_column_count(statement);
	for (int i = 0; i < (int)row->count; i++) {
		int type = sqlite3_column_type(statement, i);
		SqlValue *value = &row->at[i];

		row->names[i] = sqlite3_column_name(statement, i);
		*value = (SqlValue){ SQL_TEXT, type == SQLITE_NULL, .text = "" };
		if (type == SQLITE_TEXT) {
			value->text = database_text(statement, i);
		} else if (type != SQLITE_NULL) {
			value->type = type == SQLITE_INTEGER ? SQL_INTEGER : SQL_REAL;
			value->integer = sqlite3_column_int64(statement, i);
			value->real = sqlite3_column_double(statement, i);
		}
	}
}

static int prepare(sqlite3 *database, const char *query, size_t count, Statement *statement,
		   Error *error)
{
	int r = database_prepare(database, query, &statement->prepared, error);

	for (size_t i = 0; r >= 0 && i < count; i++) {
		AUTO_FREE char *name = string_format("$%zu", i + 1);

		statement->positions[i] = sqlite3_bind_parameter_index(statement->prepared, name);
	}
	return r;
}

static int session_send(void *context, size_t number, const char *query, const SqlValue *values,
			size_t count, SqlRowHandler on_row, void *row_context, Error *error)
{
	Session *session = context;
	Statement *cached = &session->statements[number];
	SqlRow row;

	int r = cached->prepared ? 0 : prepare(session->database, query, count, cached, error);
	if (r < 0)
		return r;

	sqlite3_stmt *statement = cached->prepared;
	for (size_t i = 0; i < count; i++)
		if (cached->positions[i] > 0)
			bind_value(statement, cached->positions[i], &values[i]);
	while ((r = database_step(statement, error)) > 0 && on_row) {
		read_row(statement, &row);
		on_row(row_context, &row);
	}
	sqlite3_reset(statement);
	return r < 0 ? r : 0;
}

static int session_wait(void *session, Error *error)
{
	return 0;
}

static void session_roll_back(void *context)
{
	const Session *session = context;

	database_run(session->database, "ROLLBACK", &(Error){ "" });
}

static void session_close(void *context)
{
	Session *session = context;

	for (size_t i = 0; i < SQL_QUERIES_MAX; i++)
		sqlite3_finalize(session->statements[i].prepared);
	sqlite3_close_v2(session->database);
	free(session);
}

static int session_open(const char *path, const SqlSchema *schema, void **session, Error *error)
{
	const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
	Session *opened = *session = NEW(Session, 1);

	/* Only one thread uses a connection at a time, so SQLite needs no lock around each call.
	 * These settings take effect before the first database is opened, and are ignored later. */
	sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);

	int r = database_open(path, &schema->sqlite, &opened->database, error);
	if (r < 0)
		return r;

	/* If one of these fails, each query that needs the function reports that it is missing. */
	sqlite3_create_function(opened->database, "least", 2, flags, NULL, least, NULL, NULL);
	sqlite3_create_function(opened->database, "greatest", 2, flags, NULL, greatest, NULL, NULL);
	return database_run(opened->database, TUNING, error);
}

const SqlDriver sqlite_driver = {
	session_open,      session_begin, session_send,       session_wait,
	session_roll_back, session_close, .lock_query = NULL,
};
