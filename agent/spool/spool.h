/* The node's records on disk, as the agent writes and lists them. outbox.h has the sending
 * side. Every call blocks, and each thread needs a connection of its own. */
#pragma once

#include "os/database.h"
#include "protocol/record.h"

#define SPOOL_PATH "/var/lib/cgquota/spool.db"

/* How many of the newest jobs `cgquota jobs --all` lists. Their age does not remove them. */
#define SPOOL_HISTORY 10000

int spool_open(const char *path, sqlite3 **spool, Error *error);

/* Adds a record, or replaces that of the same attempt. It is for spool_put. */
int spool_prepare_put(sqlite3 *spool, sqlite3_stmt **put, Error *error);
int spool_put(sqlite3_stmt *put, const Record *record, Error *error);

/* Adds or replaces records, all or none. They are on disk when it returns. */
int spool_write(sqlite3 *spool, const Record *records, size_t count, Error *error);

/* For an agent that starts: writes the jobs that it found alive, and closes every other unfinished
 * record as lost. */
int spool_reconcile(sqlite3 *spool, const Record *alive, size_t count, Error *error);

int spool_last_id(sqlite3 *spool, uint64_t *id, Error *error);

/* The finished job `id`, or with 0 the newest SPOOL_HISTORY of them. The caller frees them. */
int spool_read_finished(sqlite3 *spool, uint64_t id, Record **records, size_t *count, Error *error);

/* For long work in many transactions: lets the agent's own writes in between two. */
void spool_yield(void);
