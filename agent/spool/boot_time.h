/* When the node's boots began, in the pool's time. With a job's uptime at its start, that dates the
 * job whatever the node's own date was. */
#pragma once

#include "os/database.h"
#include "protocol/wire.h"

typedef struct BootTime {
	bool is_known;
	bool is_settled; /* as central said. Only then is it worth telling central. */
	int64_t began_usec;
} BootTime;

/* The node's clocks around a report, and the time that central answered it with. */
typedef struct TimeSample {
	uint64_t sent_uptime_usec, answered_uptime_usec;
	uint64_t sent_date_usec;
	uint64_t pool_usec;
	bool is_settled;
} TimeSample;

/* What an earlier agent learnt in this boot, if anything. */
int boot_time_load(sqlite3 *spool, const char *boot, BootTime *time, Error *error);

/* Takes in a sample. The first of a boot also dates the earlier boots that never reached central.
 */
int boot_time_update(sqlite3 *spool, const char *boot, const TimeSample *sample, BootTime *time,
		     Error *error);

static inline uint64_t boot_time_now_usec(const BootTime *time, uint64_t uptime_usec)
{
	int64_t usec = time->began_usec + (int64_t)uptime_usec;

	return usec > 0 ? (uint64_t)usec : 0;
}
