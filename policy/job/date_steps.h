/* Notices when the date steps back. HTCondor's timers go by the date, so the startd then holds no
 * job until the date has caught up. A stopped job that was killed meanwhile would run again. */
#pragma once

#include <stdint.h>

/* It starts out zeroed. */
typedef struct DateSteps {
	uint64_t latest_date_usec;
	uint64_t caught_up_usec; /* monotonic: when the date was last seen at its latest value */
	uint64_t behind_usec;    /* monotonic: when the date was last seen below that value */
} DateSteps;

/* Call this at least twice a minute, with the date and the monotonic time. */
void date_steps_update(DateSteps *steps, uint64_t date_usec, uint64_t now);

/* Returns when to kill what is left of a job that was stopped at that monotonic time. */
uint64_t date_steps_kill_time(const DateSteps *steps, uint64_t stopped_usec);
