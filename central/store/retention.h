/* Removes old records. The daily totals already have them, and stay for good. */
#pragma once

#include "central/sql/sql.h"

typedef struct Sweep {
	uint64_t now_usec;
	uint64_t elapsed_usec; /* since this process last swept, on a clock that nobody sets */
	uint64_t keep_usec;
} Sweep;

/* Removes some of those that ended `keep_usec` before the newest one, in a transaction of its own.
 * Returns 1 if there may be more. */
int retention_sweep(Sql *sql, const Sweep *sweep, Error *error);

/* From this time on, every record is still there. Leaves `*usec` alone if all are. */
void retention_find_horizon(Sql *sql, uint64_t *usec);
