#include "agent/spool/spool.h"

#define YIELD_USEC 20000

/* clang-format off */
static const char version_1[] =
	"CREATE TABLE jobs ("
	"  boot TEXT NOT NULL, attempt INTEGER NOT NULL, id INTEGER NOT NULL,"
	"  finished INTEGER NOT NULL, sent INTEGER NOT NULL, record TEXT NOT NULL,"
	"  UNIQUE (boot, attempt));"
	"CREATE INDEX jobs_by_id ON jobs (id);"
	"CREATE INDEX unsent_jobs ON jobs (sent) WHERE sent = 0";

/* From version 2 on, `sent` is an OutboxState or the sequence of the report that delivered the row.
 * Version 1 wrote 1 for a delivered row. Central has no receipt for sequence 1, so those rows are
 * sent again. That bills any of them that central had set aside or lost. */
static const char version_2[] =
	"DROP INDEX unsent_jobs;"
	"CREATE INDEX jobs_by_sent ON jobs (sent);"
	"ALTER TABLE jobs ADD sent_usec INTEGER;" /* in the pool's time */
	"ALTER TABLE jobs ADD refusal TEXT;"
	"CREATE INDEX refused_jobs ON jobs (id) WHERE refusal IS NOT NULL;"

	/* A job started at its boot's `began_usec` plus this, whatever the node's date was. */
	"ALTER TABLE jobs ADD uptime_usec INTEGER;"
	"ALTER TABLE jobs ADD started_usec INTEGER;" /* that sum, once central has had it */
	"CREATE TABLE boots ("
	"  boot TEXT PRIMARY KEY, began_usec INTEGER NOT NULL, is_settled INTEGER NOT NULL);"

	/* This table has one row. It holds the last sequence that may have been used, the last
	 * sequence that was pruned, and the boot of the last delivery. */
	"CREATE TABLE spool (reserved INTEGER NOT NULL, pruned INTEGER NOT NULL, boot TEXT NOT NULL);"
	"INSERT INTO spool VALUES (1, 0, '')";
/* clang-format on */

static const Schema schema = {
	.what = "spool",
	.application_id = 0x63677173, /* "cgqs" */
	.steps = (const char *const[]){ version_1, version_2, NULL },
};

int spool_open(const char *path, sqlite3 **spool, Error *error)
{
	int r = database_open(path, &schema, spool, error);

	/* SQLite's cache stays small. The kernel caches the file too, and can take that memory
	 * back. */
	return r < 0 ? r
		     : database_run(*spool,
				    "PRAGMA cache_size = 16; PRAGMA journal_size_limit = 4194304",
				    error);
}

int spool_prepare_put(sqlite3 *spool, sqlite3_stmt **put, Error *error)
{
	return database_prepare(
		spool,
		"INSERT INTO jobs (boot, attempt, id, finished, sent, record, uptime_usec)"
		" VALUES (?1, ?2, ?3, ?4, 0, ?5, ?6) ON CONFLICT (boot, attempt) DO UPDATE SET"
		" finished = ?4, sent = 0, record = ?5, started_usec = NULL,"
		" uptime_usec = coalesce(uptime_usec, ?6)",
		put, error);
}

int spool_put(sqlite3_stmt *put, const Record *record, Error *error)
{
	AUTO_JSON json_t *json = record_to_json(record);
	/* A job's monotonic clock stops while the machine sleeps, but the pool's time goes on. */
	uint64_t awake_usec = now_usec(CLOCK_MONOTONIC);
	uint64_t slept_usec = usec_sub(now_usec(CLOCK_BOOTTIME), awake_usec);

	sqlite3_bind_text(put, 1, record->boot, -1, SQLITE_STATIC);
	sqlite3_bind_int64(put, 2, (int64_t)record->attempt);
	sqlite3_bind_int64(put, 3, (int64_t)record->id);
	sqlite3_bind_int(put, 4, record->state == JOB_FINISHED);
	sqlite3_bind_text(put, 5, json_to_text(json), -1, free);
	sqlite3_bind_int64(put, 6, (int64_t)(record->admitted_usec + slept_usec));
	return database_step(put, error);
}

static int write_records(sqlite3 *spool, const Record *records, size_t count, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *put = NULL;

	int r = spool_prepare_put(spool, &put, error);
	for (size_t i = 0; r >= 0 && i < count; i++)
		r = spool_put(put, &records[i], error);
	return r;
}

int spool_write(sqlite3 *spool, const Record *records, size_t count, Error *error)
{
	int r = database_run(spool, "BEGIN IMMEDIATE", error);
	if (r >= 0)
		r = write_records(spool, records, count, error);
	return database_finish(spool, r, error);
}

int spool_reconcile(sqlite3 *spool, const Record *alive, size_t count, Error *error)
{
	int r = database_run(
		spool,
		"BEGIN IMMEDIATE;"
		"UPDATE jobs SET finished = 1, sent = 0,"
		"  record = CASE WHEN json_valid(record)"
		"    THEN json_set(record, '$.state', 'finished', '$.end_reason', 'lost') ELSE record END"
		" WHERE NOT finished",
		error);
	if (r >= 0)
		r = write_records(spool, alive, count, error);
	return database_finish(spool, r, error);
}

int spool_last_id(sqlite3 *spool, uint64_t *id, Error *error)
{
	int64_t last = 0;

	int r = database_query(spool, &last, error, "SELECT max(id) FROM jobs");
	*id = (uint64_t)last;
	return r;
}

int spool_read_finished(sqlite3 *spool, uint64_t id, Record **records, size_t *count, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(spool,
				 "SELECT record FROM jobs WHERE finished AND id BETWEEN ?2 AND ?3"
				 " ORDER BY id DESC LIMIT ?1",
				 &query, error);
	if (r < 0)
		return r;

	sqlite3_bind_int(query, 1, SPOOL_HISTORY);
	sqlite3_bind_int64(query, 2, (int64_t)id);
	sqlite3_bind_int64(query, 3, id > 0 ? (int64_t)id : INT64_MAX);
	while ((r = database_step(query, error)) > 0) {
		AUTO_JSON json_t *json = json_loads(database_text(query, 0), 0, NULL);
		Record record;

		/* A damaged record is skipped here. Central sets it aside and shows it to the
		 * admin. */
		if (record_from_json(json, &record, error) >= 0)
			APPEND(*records, *count, record);
	}
	return r;
}

void spool_yield(void)
{
	usleep(YIELD_USEC);
}
