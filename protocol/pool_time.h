/* Keeps the pool's time, which is a clock that the date of a single machine cannot move.
 *
 * The pool's time is central's uptime plus an offset. The offset changes only when most machines
 * agree on another date. Each date here is stored as such an offset. The caller reads the
 * clocks. */
#pragma once

#include "protocol/wire.h"

/* How many nodes vote. A node keeps its entry while it reports, so a burst of new nodes cannot take
 * all entries. */
#define NODE_DATES_MAX 31

typedef struct NodeDate {
	char node[NAME_SIZE];
	char boot[BOOT_ID_SIZE];
	int64_t date;
	uint64_t reported_uptime_usec;
} NodeDate;

typedef enum TimeSource {
	TIME_GUESSED,   /* no date fits, so it goes on from the last stored time */
	TIME_PLAUSIBLE, /* from one date that fits the database */
	TIME_SETTLED,
} TimeSource;

typedef struct PoolTime {
	int64_t offset;
	TimeSource source;

	int64_t earliest; /* the offset if no time passed while central was down */
	int64_t own_date;
	uint64_t own_date_since_usec; /* the uptime when own_date last jumped */
	bool has_other_machines;
	/* The uptime since when most machines disagree with both offset and own_date, or 0. */
	uint64_t outvoted_since_usec;
	NodeDate node_dates[NODE_DATES_MAX];
} PoolTime;

/* Central's two clocks at one moment. */
typedef struct ClockReading {
	uint64_t date_usec;
	uint64_t uptime_usec;
} ClockReading;

/* `last_usec` is the latest time in the database, or 0. */
PoolTime pool_time_start(ClockReading now, uint64_t last_usec);

/* Takes the dates from a report that arrived at that uptime. A node on central's own machine gets
 * no vote, since central already has that date. */
void pool_time_add_report(PoolTime *time, uint64_t uptime_usec, const NodeStatus *node,
			  bool is_own_machine);

/* Returns the pool's time in microseconds since 1970. */
uint64_t pool_time_read(PoolTime *time, ClockReading now);
