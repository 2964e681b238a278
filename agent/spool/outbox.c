#include "agent/spool/outbox.h"

#include <inttypes.h>
#include <systemd/sd-id128.h>

#include "agent/spool/spool.h"
#include "common/log.h"
#include "common/text.h"
#include "os/file.h"

/* Sequences are reserved on disk before they are used. Reserving many at once makes that rare. */
#define SEQUENCES_AT_ONCE (1 << 20)

#define REWIND_ROWS_AT_ONCE 2000

/* The pool's time is only this exact, because central's answer takes some time. */
#define REDATE_BEYOND_USEC (2 * USEC_PER_SEC)

/* A row's start in the pool's time. It is NULL for a row from format 1. */
#define START                                                                                      \
	"coalesce(started_usec, uptime_usec + (SELECT began_usec FROM boots WHERE boots.boot = jobs.boot))"

void outbox_batch_clear(OutboxBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		free(batch->entries[i].text);
		free(batch->entries[i].redated);
		free(batch->entries[i].refusal);
	}
	free(batch->entries);
	*batch = (OutboxBatch){ 0 };
}

int outbox_read(sqlite3 *spool, OutboxState state, int64_t after_row, OutboxBatch *batch,
		Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(
		spool,
		"SELECT row_id, finished, record, CASE WHEN json_valid(record) THEN CASE"
		"  WHEN abs(start - json_extract(record, '$.started_usec')) > ?4"
		"  THEN json_set(record, '$.started_usec', max(start, 0)) END END"
		" FROM (SELECT rowid AS row_id, *, " START " AS start FROM jobs)"
		" WHERE sent = ?1 AND row_id > ?2 ORDER BY row_id LIMIT ?3",
		&query, error);
	if (r < 0)
		return r;

	sqlite3_bind_int(query, 1, state);
	sqlite3_bind_int64(query, 2, after_row);
	sqlite3_bind_int(query, 3, REPORT_RECORDS_MAX);
	sqlite3_bind_int64(query, 4, REDATE_BEYOND_USEC);
	while ((r = database_step(query, error)) > 0) {
		const char *redated = database_text(query, 3);

		APPEND(batch->entries, batch->count,
		       ((OutboxEntry){ sqlite3_column_int64(query, 0), sqlite3_column_int(query, 1),
				       string_copy(database_text(query, 2)),
				       .redated = redated[0] ? string_copy(redated) : NULL }));
	}
	return r;
}

static int store_boot(sqlite3 *spool, const char *boot, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *update = NULL;

	int r = database_prepare(spool, "UPDATE spool SET boot = ?1 WHERE boot <> ?1", &update,
				 error);
	if (r < 0)
		return r;

	sqlite3_bind_text(update, 1, boot, -1, SQLITE_STATIC);
	return database_step(update, error);
}

int outbox_store_receipt(sqlite3 *spool, const OutboxBatch *batch, const Receipt *receipt,
			 Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *update = NULL;

	int r = database_run(spool, "BEGIN IMMEDIATE", error);
	if (r >= 0)
		r = store_boot(spool, receipt->boot, error);
	if (r >= 0)
		r = database_prepare(
			spool,
			"UPDATE jobs SET sent = ?3, sent_usec = ?4, refusal = ?5, started_usec = " START
			" WHERE rowid = ?1 AND record = ?2",
			&update, error);
	for (size_t i = 0; r >= 0 && i < batch->count; i++) {
		const OutboxEntry *entry = &batch->entries[i];

		sqlite3_bind_int64(update, 1, entry->row);
		sqlite3_bind_text(update, 2, entry->text, -1, SQLITE_STATIC);
		sqlite3_bind_int64(update, 3,
				   entry->refusal ? OUTBOX_REFUSED : (int64_t)receipt->sequence);
		sqlite3_bind_int64(update, 4, (int64_t)receipt->pool_usec);
		sqlite3_bind_text(update, 5, entry->refusal, -1, SQLITE_STATIC);
		r = database_step(update, error);
	}
	return database_finish(spool, r, error);
}

/* The id has a file of its own, so that it survives a salvage. */
static int load_id(sqlite3 *spool, Sequencer *sequencer, Error *error)
{
	AUTO_FREE char *path = string_format("%s.id", sqlite3_db_filename(spool, "main"));
	AUTO_FREE char *text = NULL;
	sd_id128_t id;

	if (file_read_text(path, &text, error) >= 0 && sd_id128_from_string(text, &id) >= 0) {
		sd_id128_to_string(id, sequencer->id);
		return 0;
	}

	int r = sd_id128_randomize(&id);
	if (r < 0)
		return fail_errno(error, r, "Cannot make an id for the spool");
	return file_replace(path, sd_id128_to_string(id, sequencer->id), 0, error);
}

static int reserve(sqlite3 *spool, Sequencer *sequencer, Error *error)
{
	int64_t reserved = 0;

	int r = load_id(spool, sequencer, error);
	if (r >= 0)
		r = database_query(spool, NULL, error,
				   "UPDATE spool SET reserved = max(reserved, ?1) + ?2",
				   (int64_t)sequencer->used, SEQUENCES_AT_ONCE);
	if (r >= 0)
		r = database_query(spool, &reserved, error, "SELECT reserved FROM spool");
	if (r < 0)
		return r;

	sequencer->reserved = (uint64_t)reserved;
	sequencer->used = sequencer->reserved - SEQUENCES_AT_ONCE;
	return 0;
}

int outbox_number_report(sqlite3 *spool, Sequencer *sequencer, SpoolStatus *status, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = sequencer->used < sequencer->reserved ? 0 : reserve(spool, sequencer, error);
	if (r >= 0)
		r = database_prepare(
			spool,
			"SELECT (SELECT max(sent) FROM jobs WHERE sent > 0), boot FROM spool",
			&query, error);
	if (r >= 0)
		r = database_step(query, error);
	if (r < 0)
		return r;

	TEXT_COPY(status->id, sequencer->id);
	status->sequence = ++sequencer->used;
	status->after = (uint64_t)sqlite3_column_int64(query, 0);
	TEXT_COPY(status->after_boot, database_text(query, 1));
	return 0;
}

static void log_rewind(sqlite3 *spool, uint64_t received, uint64_t count)
{
	int64_t pruned = 0;

	log_info("Sending %" PRIu64 " record%s again, since central has no receipt for them", count,
		 plural_s(count));
	database_query(spool, &pruned, &(Error){ "" }, "SELECT pruned FROM spool");
	if (received < (uint64_t)pruned)
		log_warning(
			"Older records were already pruned from the spool. If central has lost them too, they stay unbilled.");
}

/* A crash here loses nothing: until the last rows are marked, `after` still shows the gap. */
int outbox_rewind(sqlite3 *spool, uint64_t received, Error *error)
{
	uint64_t count = 0;

	for (;; spool_yield()) {
		int r = database_query(spool, NULL, error,
				       "UPDATE jobs SET sent = 0 WHERE rowid IN"
				       " (SELECT rowid FROM jobs WHERE sent > ?1 LIMIT ?2)",
				       (int64_t)received, REWIND_ROWS_AT_ONCE);
		if (r < 0)
			return r;

		count += (uint64_t)sqlite3_changes(spool);
		if (sqlite3_changes(spool) < REWIND_ROWS_AT_ONCE)
			break;
	}
	log_rewind(spool, received, count);
	return 0;
}

int outbox_count_unbilled(sqlite3 *spool, uint64_t *count, Error *error)
{
	int64_t found = 0;

	int r = database_query(spool, &found, error,
			       "SELECT count(*) FROM jobs WHERE refusal IS NOT NULL");
	*count = (uint64_t)found;
	return r;
}

int outbox_count(sqlite3 *spool, OutboxCounts *counts, Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(
		spool,
		"SELECT (SELECT count(*) FROM jobs WHERE sent = 0),"
		" (SELECT 'Job ' || id || ': ' || refusal FROM jobs WHERE refusal IS NOT NULL"
		"  ORDER BY id DESC LIMIT 1)",
		&query, error);
	if (r >= 0)
		r = database_step(query, error);
	if (r < 0)
		return r;

	counts->unsent = (uint64_t)sqlite3_column_int64(query, 0);
	error_format(&counts->refusal, "%s", database_text(query, 1));
	return outbox_count_unbilled(spool, &counts->unbilled, error);
}

int outbox_write_off(sqlite3 *spool, Error *error)
{
	int r = database_query(
		spool, NULL, error,
		"UPDATE jobs SET sent = ?1, refusal = NULL WHERE sent = ?2 AND finished",
		OUTBOX_WRITTEN_OFF, OUTBOX_REFUSED);
	if (r >= 0)
		log_warning("The admin wrote off %d refused records", sqlite3_changes(spool));
	return r;
}
