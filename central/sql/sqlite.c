/* The driver for SQLite, which runs each query as it is sent. */
#include <stdio.h>

#include "central/sql/driver.h"
#include "common/text.h"

/* Debian's build would fill with zeros each page that a node's new row leaves behind. An upgrade
 * leaves a log far larger than any that follows. */
#define TUNING                                                                                     \
	"PRAGMA cache_size = -32768; PRAGMA secure_delete = FAST;"                                 \
	"PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728"

typedef struct Link {
	sqlite3 *database;
	sqlite3_stmt *statements[SQL_QUERIES_MAX];
} Link;

/* All of PostgreSQL's dialect that the queries use and SQLite lacks. */
static const struct {
	const char *theirs;
	const char *ours;
} dialect[] = {
	{ "$", "?" },
	{ "greatest(", "max(" },
	{ "least(", "min(" },
	{ " COLLATE \"C\"", "" },
	{ "/* in the order of its key */", "WITHOUT ROWID" },
	{ "/* a line for PostgreSQL */", "--" },
};

static char *translate(const char *query)
{
	char *translated = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&translated, &size));

	while (*query) {
		size_t i = 0;
		while (i < COUNT_OF(dialect) && !text_after(query, dialect[i].theirs))
			i++;

		if (i == COUNT_OF(dialect)) {
			fputc(*query++, out);
		} else {
			fputs(dialect[i].ours, out);
			query += strlen(dialect[i].theirs);
		}
	}
	fclose(out);
	return allocated(translated);
}

static int link_begin(void *context, bool writes, Error *error)
{
	const Link *link = context;

	return database_run(link->database, writes ? "BEGIN IMMEDIATE" : "BEGIN", error);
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

static int link_send(void *context, size_t number, const char *query, const SqlValue *values,
		     size_t count, SqlRowHandler on_row, void *row_context, Error *error)
{
	Link *link = context;
	SqlRow row;
	int r;

	if (!link->statements[number]) {
		AUTO_FREE char *translated = translate(query);
		r = database_prepare(link->database, translated, &link->statements[number], error);
		if (r < 0)
			return r;
	}

	sqlite3_stmt *statement = link->statements[number];
	for (size_t i = 0; i < count; i++)
		bind_value(statement, (int)i + 1, &values[i]);
	while ((r = database_step(statement, error)) > 0 && on_row) {
		read_row(statement, &row);
		on_row(row_context, &row);
	}
	sqlite3_reset(statement);
	return r < 0 ? r : 0;
}

static int link_wait(void *link, Error *error)
{
	return 0;
}

static void link_roll_back(void *context)
{
	const Link *link = context;

	database_run(link->database, "ROLLBACK", &(Error){ "" });
}

static void link_close(void *context)
{
	Link *link = context;

	for (size_t i = 0; i < SQL_QUERIES_MAX; i++)
		sqlite3_finalize(link->statements[i]);
	sqlite3_close_v2(link->database);
	free(link);
}

const SqlDriver sqlite_driver = {
	link_begin, link_send, link_wait, link_roll_back, link_close, .lock_query = NULL,
};

int sqlite_open(const char *path, const Schema *schema, void **link, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *database = NULL;
	AUTO_FREE char **steps = NULL;
	Schema translated = *schema;
	size_t count = 0;

	/* Each connection keeps to one thread, and needs no lock around every call. Only the first
	 * opening can say so, and for the others this does nothing. */
	sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);

	for (const char *const *step = schema->steps; *step; step++)
		APPEND(steps, count, translate(*step));
	APPEND(steps, count, NULL);
	translated.steps = (const char *const *)steps;

	int r = database_open(path, &translated, &database, error);
	for (size_t i = 0; i < count; i++)
		free(steps[i]);
	if (r >= 0)
		r = database_run(database, TUNING, error);
	if (r < 0)
		return r;

	Link *opened = *link = NEW(Link, 1);
	opened->database = TAKE(database);
	return 0;
}
