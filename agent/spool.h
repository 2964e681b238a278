/* The node's records on disk, kept until central has them. Every call blocks, and each thread
 * needs a connection of its own. */
#pragma once

#include "common/database.h"
#include "common/record.h"

#define SPOOL_PATH "/var/lib/cgquota/spool.db"

/* How many of the newest jobs stay, once central has them, for `cgquota jobs --all`. */
#define SPOOL_HISTORY 10000

int spool_open(const char *path, sqlite3 **spool, Error *error);

/* Adds or replaces records, all or none. They are on disk when it returns. */
int spool_write(sqlite3 *spool, const Record *records, size_t count, Error *error);

/* For an agent that starts: writes the jobs that it found alive, and closes every other unfinished
 * record as lost. */
int spool_reconcile(sqlite3 *spool, const Record *alive, size_t count, Error *error);

int spool_last_id(sqlite3 *spool, uint64_t *id, Error *error);

/* The finished job `id`, or with 0 the newest SPOOL_HISTORY of them. The caller frees them. */
int spool_read_finished(sqlite3 *spool, uint64_t id, Record **records, size_t *count, Error *error);

typedef struct SpoolEntry {
	int64_t row;
	bool finished;
	char *text;
} SpoolEntry;

typedef struct SpoolBatch {
	SpoolEntry *entries;
	size_t count;
} SpoolBatch;

void spool_batch_clear(SpoolBatch *batch);

/* Up to `most` records that central lacks, from the rows after `after_row`, in order. */
int spool_read_unsent(sqlite3 *spool, int64_t after_row, size_t most, SpoolBatch *batch,
		      Error *error);

/* A record that has changed since it was read stays unsent. */
int spool_mark_sent(sqlite3 *spool, const SpoolBatch *batch, Error *error);

int spool_count_unsent(sqlite3 *spool, uint64_t *count, Error *error);
