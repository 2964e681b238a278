#include "agent/spool.h"

static const Schema schema = {
	.what = "spool",
	.application_id = 0x63677173, /* "cgqs" */
	.steps =
		(const char *const[]){
			"CREATE TABLE jobs ("
			"  boot TEXT NOT NULL, attempt INTEGER NOT NULL, id INTEGER NOT NULL,"
			"  finished INTEGER NOT NULL, sent INTEGER NOT NULL, record TEXT NOT NULL,"
			"  UNIQUE (boot, attempt));"
			"CREATE INDEX jobs_by_id ON jobs (id);"
			"CREATE INDEX unsent_jobs ON jobs (sent) WHERE sent = 0",
			NULL,
		},
};

int spool_open(const char *path, sqlite3 **spool, Error *error)
{
	int r = database_open(path, &schema, spool, error);

	/* The kernel caches the file anyway, and can take that memory back. */
	return r < 0 ? r : database_run(*spool, "PRAGMA cache_size = 16", error);
}

static int write_records(sqlite3 *spool, const Record *records, size_t count, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *insert = NULL;

	int r = database_prepare(
		spool,
		"INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, 0, ?5) ON CONFLICT (boot, attempt)"
		" DO UPDATE SET finished = ?4, sent = 0, record = ?5",
		&insert, error);
	for (size_t i = 0; r >= 0 && i < count; i++) {
		AUTO_JSON json_t *json = record_to_json(&records[i]);

		sqlite3_bind_text(insert, 1, records[i].boot, -1, SQLITE_STATIC);
		sqlite3_bind_int64(insert, 2, (int64_t)records[i].attempt);
		sqlite3_bind_int64(insert, 3, (int64_t)records[i].id);
		sqlite3_bind_int(insert, 4, records[i].state == JOB_FINISHED);
		sqlite3_bind_text(insert, 5, json_to_text(json), -1, free);
		r = database_step(insert, error);
	}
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

static int read_count(sqlite3 *spool, const char *sql, uint64_t *count, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(spool, sql, &query, error);
	if (r >= 0)
		r = database_step(query, error);
	if (r < 0)
		return r;
	*count = (uint64_t)sqlite3_column_int64(query, 0);
	return 0;
}

int spool_last_id(sqlite3 *spool, uint64_t *id, Error *error)
{
	return read_count(spool, "SELECT max(id) FROM jobs", id, error);
}

int spool_count_unsent(sqlite3 *spool, uint64_t *count, Error *error)
{
	return read_count(spool, "SELECT count(*) FROM jobs WHERE sent = 0", count, error);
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

		/* A damaged record is not hidden for good: central sets it aside and shows it. */
		if (record_from_json(json, &record, error) >= 0)
			APPEND(*records, *count, record);
	}
	return r;
}

void spool_batch_clear(SpoolBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		free(batch->entries[i].text);
	free(batch->entries);
	*batch = (SpoolBatch){ 0 };
}

int spool_read_unsent(sqlite3 *spool, int64_t after_row, size_t most, SpoolBatch *batch,
		      Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(
		spool,
		"SELECT rowid, finished, record FROM jobs WHERE sent = 0 AND rowid > ?1"
		" ORDER BY rowid LIMIT ?2",
		&query, error);
	if (r < 0)
		return r;

	sqlite3_bind_int64(query, 1, after_row);
	sqlite3_bind_int64(query, 2, (int64_t)most);
	while ((r = database_step(query, error)) > 0)
		APPEND(batch->entries, batch->count,
		       ((SpoolEntry){ sqlite3_column_int64(query, 0), sqlite3_column_int(query, 1),
				      string_copy(database_text(query, 2)) }));
	return r;
}

static int forget_old_jobs(sqlite3 *spool, Error *error)
{
	AUTO_FREE char *sql = string_format("DELETE FROM jobs WHERE finished AND sent"
					    " AND id <= (SELECT max(id) FROM jobs) - %d",
					    SPOOL_HISTORY);

	return database_run(spool, sql, error);
}

int spool_mark_sent(sqlite3 *spool, const SpoolBatch *batch, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *update = NULL;

	int r = database_run(spool, "BEGIN IMMEDIATE", error);
	if (r >= 0)
		r = database_prepare(spool,
				     "UPDATE jobs SET sent = 1 WHERE rowid = ?1 AND record = ?2",
				     &update, error);
	for (size_t i = 0; r >= 0 && i < batch->count; i++) {
		sqlite3_bind_int64(update, 1, batch->entries[i].row);
		sqlite3_bind_text(update, 2, batch->entries[i].text, -1, SQLITE_STATIC);
		r = database_step(update, error);
	}
	if (r >= 0)
		r = forget_old_jobs(spool, error);
	return database_finish(spool, r, error);
}
