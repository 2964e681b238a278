/* HTCondor's timers go by the date. After a step back the startd does not look at its slots, and so
 * holds no job, until the date is where it was. A stopped job must not be killed meanwhile, or it
 * would run again. */
#pragma once

#include <stdint.h>

/* Starts out zeroed. */
typedef struct DateSteps {
	uint64_t latest_date_usec;
	uint64_t caught_up_usec; /* monotonic: when the date was last seen at its latest */
	uint64_t behind_usec;    /* and when it was last seen before that */
} DateSteps;

/* To be called at least twice a minute. */
void date_steps_look(DateSteps *steps);

/* When to kill what is left of a job that was stopped at that monotonic time. */
uint64_t date_steps_kill_time(DateSteps *steps, uint64_t stopped_usec);
