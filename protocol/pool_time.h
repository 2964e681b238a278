/* The pool's time: a clock that no single machine's date can move. The clocks are arguments.
 *
 * It runs with central's uptime, from an offset. That offset changes only when most of the machines
 * agree on another date. Each time here that is not an uptime is such an offset. */
#pragma once

#include "protocol/wire.h"

/* A sample of the pool. A node keeps its place while it reports, so no burst can take them all. */
#define NODE_DATES_MAX 31

typedef struct NodeDate {
	char node[NAME_SIZE];
	char boot[BOOT_ID_SIZE];
	int64_t date;
	uint64_t heard_uptime_usec;
} NodeDate;

typedef enum TimeSource {
	TIME_GUESSED,   /* no date fits the database, so it goes on from the last stored time */
	TIME_PLAUSIBLE, /* from one date that fits */
	TIME_SETTLED,
} TimeSource;

typedef struct PoolTime {
	int64_t offset;
	TimeSource source;

	int64_t earliest; /* as if no time had passed while central was down */
	int64_t own_date;
	uint64_t own_date_since_usec; /* the uptime of its last step */
	bool has_other_machines;
	uint64_t outvoted_since_usec; /* the uptime since when most disagree with both; else 0 */
	NodeDate witnesses[NODE_DATES_MAX];
} PoolTime;

/* Central's two clocks at one moment. */
typedef struct ClockReading {
	uint64_t date_usec;
	uint64_t uptime_usec;
} ClockReading;

/* `last_usec` is the latest time in the database, or 0. */
PoolTime pool_time_start(ClockReading now, uint64_t last_usec);

/* For a report that arrived at that uptime. The date of central's own machine is not a second one.
 */
void pool_time_add_report(PoolTime *time, uint64_t uptime_usec, const NodeStatus *node,
			  bool is_own_machine);

/* Microseconds since 1970. */
uint64_t pool_time_read(PoolTime *time, ClockReading now);
