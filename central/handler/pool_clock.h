/* The pool's time, for all of central's threads. protocol/pool_time.h decides it. */
#pragma once

#include "central/ingest/parse.h"
#include "central/sql/sql.h"

#define CLOCK_FILE "pool-time"

typedef struct Clock Clock;

typedef struct Moment {
	uint64_t usec;
	int64_t skew_seconds; /* of this machine's date */
	bool is_settled;      /* else one date is all that it rests on */
} Moment;

/* The file carries the time over a restart of central, until the machine boots again. */
int clock_open(const char *path, Sql *sql, Clock **clock, Error *error);
void clock_free(Clock *clock);

/* `uptime_usec` is when the report arrived, on CLOCK_BOOTTIME. */
void clock_hear(Clock *clock, uint64_t uptime_usec, const Report *report);

Moment clock_read(Clock *clock);
