#include "central/store.h"

#include <math.h>
#include <stdio.h>

#include "common/text.h"
#include "policy/rank.h"

#define SET_ASIDE_TEXT_MAX 4096

static const Schema schema = {
	.what = "central database",
	.application_id = 0x63677163, /* "cgqc" */
	.steps =
		(const char *const[]){
			"CREATE TABLE records ("
			"  node TEXT NOT NULL, boot TEXT NOT NULL, attempt INTEGER NOT NULL, id INTEGER,"
			"  \"user\" TEXT, \"group\" TEXT COLLATE NOCASE, requested_group TEXT, slot TEXT,"
			"  scheduler_job TEXT, nice INTEGER, cpus INTEGER, charge_factor REAL,"
			"  max_runtime_usec INTEGER, state TEXT, end_reason TEXT, observed TEXT, reason TEXT,"
			"  started_usec INTEGER, wall_usec INTEGER, suspended_usec INTEGER, cpu_usec INTEGER,"
			"  user_usec INTEGER, system_usec INTEGER, throttled_usec INTEGER,"
			"  peak_memory_bytes INTEGER, read_bytes INTEGER, written_bytes INTEGER,"
			"  processes INTEGER, charged_core_seconds REAL,"
			"  UNIQUE (node, boot, attempt));"
			"CREATE INDEX records_by_end ON records (started_usec + wall_usec);"
			"CREATE TABLE charges ("
			"  \"group\" TEXT NOT NULL COLLATE NOCASE, \"user\" TEXT NOT NULL,"
			"  core_seconds REAL NOT NULL, as_of_usec INTEGER NOT NULL,"
			"  PRIMARY KEY (\"group\", \"user\")) WITHOUT ROWID;"
			"CREATE TABLE set_aside ("
			"  number INTEGER PRIMARY KEY AUTOINCREMENT,"
			"  received_usec INTEGER NOT NULL, cause TEXT NOT NULL, record TEXT NOT NULL)",
			NULL,
		},
};

struct Store {
	sqlite3 *database;
	sqlite3_stmt *find_record;
	sqlite3_stmt *put_record;
	sqlite3_stmt *add_charge;
};

/* decay(age_usec, half_life_usec) in SQL. A negative age means that the clock was set back. */
static void sql_decay(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	int64_t age_usec = sqlite3_value_int64(arguments[0]);

	sqlite3_result_double(call, decay(age_usec > 0 ? (uint64_t)age_usec : 0,
					  (uint64_t)sqlite3_value_int64(arguments[1])));
}

/* A column for each field of a record, and then the charge. */
static char *put_record_sql(void)
{
	char *sql = NULL;
	size_t size;
	FILE *text = allocated(open_memstream(&sql, &size));

	fputs("REPLACE INTO records (", text);
	for (const Field *field = record_fields; field->key; field++)
		fprintf(text, "\"%s\", ", field->key);
	fputs("charged_core_seconds) VALUES (", text);
	for (const Field *field = record_fields; field->key; field++)
		fputs("?, ", text);
	fputs("?)", text);
	fclose(text);
	return allocated(sql);
}

int store_open(const char *path, Store **store, Error *error)
{
	AUTO(store_close) Store *opened = NEW(Store, 1);
	AUTO_FREE char *put_record = put_record_sql();

	int r = database_open(path, &schema, &opened->database, error);
	if (r < 0)
		return r;

	sqlite3 *database = opened->database;
	sqlite3_create_function(database, "decay", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
				sql_decay, NULL, NULL);

	r = database_prepare(
		database,
		"SELECT state = 'finished' AND end_reason <> 'lost', wall_usec, charged_core_seconds FROM records"
		" WHERE node = ?1 AND boot = ?2 AND attempt = ?3",
		&opened->find_record, error);
	if (r >= 0)
		r = database_prepare(database, put_record, &opened->put_record, error);
	if (r >= 0)
		r = database_prepare(
			database,
			"INSERT INTO charges VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET"
			" core_seconds = core_seconds * decay(?4 - as_of_usec, ?5) + ?3, as_of_usec = ?4",
			&opened->add_charge, error);
	if (r < 0)
		return r;

	*store = TAKE(opened);
	return 0;
}

void store_close(Store *store)
{
	if (!store)
		return;
	sqlite3_finalize(store->find_record);
	sqlite3_finalize(store->put_record);
	sqlite3_finalize(store->add_charge);
	sqlite3_close_v2(store->database);
	free(store);
}

sqlite3 *store_database(const Store *store)
{
	return store->database;
}

/* What is already stored of an attempt. */
typedef struct Stored {
	bool exists;
	bool final; /* a lost job is not: a later agent may find it after all */
	uint64_t wall_usec;
	double charged;
} Stored;

static int find_stored(Store *store, const Record *record, Stored *stored, Error *error)
{
	sqlite3_stmt *query = store->find_record;

	sqlite3_bind_text(query, 1, record->node, -1, SQLITE_STATIC);
	sqlite3_bind_text(query, 2, record->boot, -1, SQLITE_STATIC);
	sqlite3_bind_int64(query, 3, (int64_t)record->attempt);

	int r = database_step(query, error);
	if (r > 0)
		*stored = (Stored){ true, sqlite3_column_int(query, 0),
				    (uint64_t)sqlite3_column_int64(query, 1),
				    sqlite3_column_double(query, 2) };
	sqlite3_reset(query);
	return r;
}

static void bind_field(sqlite3_stmt *statement, int index, const Field *field, const void *member)
{
	switch (field->type) {
	case FIELD_TEXT:
	case FIELD_NAME:
		sqlite3_bind_text(statement, index, member, -1, SQLITE_STATIC);
		break;
	case FIELD_COUNT:
	case FIELD_LIMIT:
		if (*(const uint64_t *)member == USEC_INFINITY)
			sqlite3_bind_null(statement, index);
		else
			sqlite3_bind_int64(statement, index, *(const int64_t *)member);
		break;
	case FIELD_REAL:
		sqlite3_bind_double(statement, index, *(const double *)member);
		break;
	case FIELD_FLAG:
		sqlite3_bind_int(statement, index, *(const bool *)member);
		break;
	case FIELD_CHOICE:
		sqlite3_bind_text(statement, index, field->choices[*(const unsigned *)member], -1,
				  SQLITE_STATIC);
		break;
	}
}

static int put_record(Store *store, const Record *record, Error *error)
{
	int index = 1;

	for (const Field *field = record_fields; field->key; field++)
		bind_field(store->put_record, index++, field, (const char *)record + field->offset);
	sqlite3_bind_double(store->put_record, index, record_charged_core_seconds(record));
	return database_step(store->put_record, error);
}

/* The new part of the charge decays from when it was run up, so a late report weighs no more than
 * a prompt one would have by now. */
static int add_charge(Store *store, const Record *record, const Stored *stored, Moment moment,
		      Error *error)
{
	double added = fmax(record_charged_core_seconds(record) - stored->charged, 0);
	double left =
		decay_spread(usec_sub(moment.now_usec, record->started_usec + record->wall_usec),
			     usec_sub(record->wall_usec, stored->wall_usec), moment.half_life_usec);
	sqlite3_stmt *update = store->add_charge;

	sqlite3_bind_text(update, 1, record->group, -1, SQLITE_STATIC);
	sqlite3_bind_text(update, 2, record->user, -1, SQLITE_STATIC);
	sqlite3_bind_double(update, 3, added * left);
	sqlite3_bind_int64(update, 4, (int64_t)moment.now_usec);
	sqlite3_bind_int64(update, 5, (int64_t)moment.half_life_usec);
	return database_step(update, error);
}

static bool supersedes(const Record *record, const Stored *stored)
{
	bool final = record->state == JOB_FINISHED && record->end_reason != END_LOST;

	if (stored->final || final)
		return !stored->final;
	if (record->wall_usec == stored->wall_usec)
		return !stored->exists || record->state == JOB_FINISHED;
	return record->wall_usec > stored->wall_usec;
}

int store_add_record(Store *store, const Record *record, Moment moment, Error *error)
{
	Stored stored = { 0 };

	int r = find_stored(store, record, &stored, error);
	if (r < 0)
		return r;
	if (!supersedes(record, &stored))
		return 0;

	r = put_record(store, record, error);
	return r < 0 ? r : add_charge(store, record, &stored, moment, error);
}

int store_set_aside(Store *store, const char *record_text, const char *cause, Moment moment,
		    Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *insert = NULL;
	AUTO_FREE char *trim = string_format(
		"DELETE FROM set_aside WHERE number <= last_insert_rowid() - %d", SET_ASIDE_MAX);
	char excerpt[SET_ASIDE_TEXT_MAX];

	int r = database_prepare(store->database, "INSERT INTO set_aside VALUES (NULL, ?1, ?2, ?3)",
				 &insert, error);
	if (r < 0)
		return r;

	TEXT_COPY(excerpt, record_text);
	sqlite3_bind_int64(insert, 1, (int64_t)moment.now_usec);
	sqlite3_bind_text(insert, 2, cause, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 3, excerpt, -1, SQLITE_STATIC);
	r = database_step(insert, error);
	return r < 0 ? r : database_run(store->database, trim, error);
}
