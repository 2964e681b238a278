#include "policy/job/date_steps.h"

#include <sys/param.h>

#include "policy/job/limits.h"

/* HTCondor's default MAX_TIME_SKIP. After a longer step its master restarts the startd. */
#define STALL_MAX_USEC (20 * USEC_PER_MINUTE)

void date_steps_look(DateSteps *steps)
{
	uint64_t date = now_usec(CLOCK_REALTIME), now = now_usec(CLOCK_MONOTONIC);

	if (date < steps->latest_date_usec && now - steps->caught_up_usec < STALL_MAX_USEC) {
		steps->behind_usec = now;
	} else {
		steps->latest_date_usec = date;
		steps->caught_up_usec = now;
	}
}

uint64_t date_steps_kill_time(DateSteps *steps, uint64_t stopped_usec)
{
	date_steps_look(steps);
	return MAX(stopped_usec, steps->behind_usec) + KILL_AFTER_USEC;
}
