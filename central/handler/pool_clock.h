/* Keeps the pool's time for all of central's threads. protocol/pool_time.h has the rules. */
#pragma once

#include <pthread.h>
#include <systemd/sd-id128.h>

#include "central/sql/sql.h"
#include "protocol/pool_time.h"
#include "protocol/wire.h"

#define POOL_CLOCK_FILE "pool-time"

typedef struct PoolClock {
	pthread_mutex_t lock;
	PoolTime time;
	char boot[SD_ID128_STRING_MAX];
	const char *path;
	int64_t saved_offset;
	bool is_skewed;
} PoolClock;

typedef struct PoolClockReading {
	uint64_t usec;
	int64_t skew_seconds; /* how far this machine's date is ahead */
	bool is_settled;      /* false while the time rests on the date of one machine only */
} PoolClockReading;

/* The file at `path` keeps the time across a restart of central, but not across a reboot. `path`
 * must outlive the clock. */
int pool_clock_open(PoolClock *clock, const char *path, Sql *sql, Error *error);

/* Takes a node's date into account. `arrived_usec` is on CLOCK_BOOTTIME. */
void pool_clock_add_report(PoolClock *clock, uint64_t arrived_usec, const NodeStatus *node);

PoolClockReading pool_clock_read(PoolClock *clock);
