/* Stores the node's records on disk, and lists them. outbox.h has the sending side. Every call
 * blocks, and each thread needs a connection of its own. */
#pragma once

#include "os/database.h"
#include "protocol/record.h"

#define SPOOL_PATH "/var/lib/cgquota/spool.db"

/* `cgquota jobs --all` lists this many of the newest jobs. They are not pruned for their age. */
#define SPOOL_HISTORY 10000

int spool_open(const char *path, sqlite3 **spool, Error *error);

/* spool_put adds a record, or replaces the record of the same attempt. */
int spool_prepare_put(sqlite3 *spool, sqlite3_stmt **put, Error *error);
int spool_put(sqlite3_stmt *put, const Record *record, Error *error);

/* Adds or replaces records, all or none. They are on disk when it returns. */
int spool_write(sqlite3 *spool, const Record *records, size_t count, Error *error);

/* For an agent that starts: writes the jobs that it found alive, and closes every other unfinished
 * record as lost. */
int spool_reconcile(sqlite3 *spool, const Record *alive, size_t count, Error *error);

int spool_last_id(sqlite3 *spool, uint64_t *id, Error *error);

/* Reads the finished job `id`, or with 0 the newest SPOOL_HISTORY jobs. The caller frees them. */
int spool_read_finished(sqlite3 *spool, uint64_t id, Record **records, size_t *count, Error *error);

/* Call this between the transactions of a long task, so that the agent's writes get their turn. */
void spool_yield(void);
