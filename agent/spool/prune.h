/* Keeps the spool within its size. Only records that central has taken are ever removed. */
#pragma once

#include "common/duration.h"
#include "os/database.h"

/* Delivered records stay this long, in case central is restored from a backup. They go earlier if
 * the spool is too large. */
#define SPOOL_KEEP_USEC (14 * USEC_PER_DAY)
#define SPOOL_SIZE_MAX (INT64_C(256) << 20)

/* Removes some of the oldest, and shrinks the file. Returns 1 if there may be more to remove. */
int spool_prune(sqlite3 *spool, uint64_t pool_usec, int64_t size_max, Error *error);

/* Turns on auto_vacuum, so that the file can shrink. The first call copies the whole file. */
int spool_allow_shrinking(sqlite3 *spool, Error *error);
