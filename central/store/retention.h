/* Removes old records. Their usage stays in the daily totals, which are never removed. */
#pragma once

#include "central/sql/sql.h"

typedef struct Sweep {
	uint64_t now_usec;
	uint64_t elapsed_usec; /* since this process last swept, on CLOCK_BOOTTIME */
	uint64_t keep_usec;
} Sweep;

/* Removes some of the records that ended more than `keep_usec` before the newest one. It runs a
 * transaction of its own.
 * Returns 1 if there may be more. */
int retention_sweep(Sql *sql, const Sweep *sweep, Error *error);

/* Finds the time from which no record has been removed. Leaves `*usec` alone if none was removed.
 */
void retention_find_complete_since(Sql *sql, uint64_t *usec);
