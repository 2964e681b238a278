#include "policy/job/date_steps.h"

#include <sys/param.h>

#include "policy/job/limits.h"

/* This is HTCondor's default MAX_TIME_SKIP. After a longer step its master restarts the startd. */
#define STALL_MAX_USEC (20 * USEC_PER_MINUTE)

void date_steps_update(DateSteps *steps, uint64_t date_usec, uint64_t now)
{
	if (date_usec < steps->latest_date_usec && now - steps->caught_up_usec < STALL_MAX_USEC) {
		steps->behind_usec = now;
	} else {
		steps->latest_date_usec = date_usec;
		steps->caught_up_usec = now;
	}
}

uint64_t date_steps_kill_time(const DateSteps *steps, uint64_t stopped_usec)
{
	return MAX(stopped_usec, steps->behind_usec) + KILL_AFTER_USEC;
}
