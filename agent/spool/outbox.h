/* Tracks which records of the spool central has, which it lacks, and which it has refused. */
#pragma once

#include "os/database.h"
#include "protocol/wire.h"

/* Values of the column `sent`, so they must not change. A delivered row has the sequence of its
 * report there. */
typedef enum OutboxState {
	OUTBOX_UNSENT = 0,
	OUTBOX_REFUSED = -1,
	OUTBOX_WRITTEN_OFF = -2,
} OutboxState;

typedef struct OutboxEntry {
	int64_t row;
	bool finished;
	char *text;    /* as stored */
	char *redated; /* with its start in the pool's time; NULL if the node's date was right */
	char *refusal; /* the sender sets it, if central refuses the record */
} OutboxEntry;

typedef struct OutboxBatch {
	OutboxEntry *entries;
	size_t count;
} OutboxBatch;

void outbox_batch_clear(OutboxBatch *batch);
#define AUTO_BATCH __attribute__((cleanup(outbox_batch_clear)))

/* Reads up to one report of records in that state, in order, from the rows after `after_row`. */
int outbox_read(sqlite3 *spool, OutboxState state, int64_t after_row, OutboxBatch *batch,
		Error *error);

/* The report that central has taken. */
typedef struct Receipt {
	const char *boot;
	uint64_t sequence;
	uint64_t pool_usec;
} Receipt;

/* Stores central's answer. A record that has changed since it was read stays unsent. */
int outbox_store_receipt(sqlite3 *spool, const OutboxBatch *batch, const Receipt *receipt,
			 Error *error);

/* Numbers the reports. It starts out zeroed. */
typedef struct Sequencer {
	char id[SPOOL_ID_SIZE];
	uint64_t used, reserved;
} Sequencer;

/* Fills in `status` for the next report, except for its flags. */
int outbox_number_report(sqlite3 *spool, Sequencer *sequencer, SpoolStatus *status, Error *error);

/* Marks records as unsent if their report came after `received`, the last that central has. */
int outbox_rewind(sqlite3 *spool, uint64_t received, Error *error);

typedef struct OutboxCounts {
	uint64_t unsent;
	uint64_t unbilled;
	Error refusal; /* why central refused the newest unbilled record */
} OutboxCounts;

int outbox_count_unbilled(sqlite3 *spool, uint64_t *count, Error *error);
int outbox_count(sqlite3 *spool, OutboxCounts *counts, Error *error);

/* Stops resending the finished jobs that central has refused. Their rows stay. */
int outbox_write_off(sqlite3 *spool, Error *error);
