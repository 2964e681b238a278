/* Finds when each of the node's boots began, in the pool's time. A job's start is that time plus
 * the uptime at its start, even if the node's date was wrong. */
#pragma once

#include "os/database.h"
#include "protocol/wire.h"

typedef struct BootTime {
	bool is_known;
	bool is_settled; /* central was sure of its time; only then do reports repeat it */
	int64_t began_usec;
} BootTime;

/* The node's clocks around a report, and the time that central answered it with. */
typedef struct TimeSample {
	uint64_t sent_uptime_usec, answered_uptime_usec;
	uint64_t sent_date_usec;
	uint64_t pool_usec;
	bool is_settled;
} TimeSample;

/* Loads what an earlier agent stored for this boot, if anything. */
int boot_time_load(sqlite3 *spool, const char *boot, BootTime *time, Error *error);

/* Updates `time` from a sample. The first sample of a boot also dates the earlier boots that never
 * reached central. */
int boot_time_update(sqlite3 *spool, const char *boot, const TimeSample *sample, BootTime *time,
		     Error *error);

static inline uint64_t boot_time_now_usec(const BootTime *time, uint64_t uptime_usec)
{
	int64_t usec = time->began_usec + (int64_t)uptime_usec;

	return usec > 0 ? (uint64_t)usec : 0;
}
