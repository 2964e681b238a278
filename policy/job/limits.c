#include "policy/job/limits.h"

#include <sys/param.h>

#define RECHECK_MIN_USEC (40 * USEC_PER_MSEC)

Limits limits_for(const Group *group, uint64_t requested_runtime_usec)
{
	return (Limits){
		.max_runtime_usec =
			MIN(group_setting(group, KEY_MAX_RUNTIME)->usec, requested_runtime_usec),
		.max_cpu_usec = group_setting(group, KEY_MAX_CPU_TIME)->usec,
		.warn_before_usec = group_setting(group, KEY_WARN_BEFORE)->usec,
		.warn_signal = (uint64_t)group_setting(group, KEY_WARN_SIGNAL)->signal,
		.transfer_grace_usec = group_setting(group, KEY_TRANSFER_GRACE)->usec,
		.observe = group_is_observed(group),
	};
}

Limits limits_loosest(const Limits *old, const Limits *new)
{
	Limits loosest = *old;

	loosest.max_runtime_usec = MAX(old->max_runtime_usec, new->max_runtime_usec);
	loosest.max_cpu_usec = MAX(old->max_cpu_usec, new->max_cpu_usec);
	loosest.transfer_grace_usec = MAX(old->transfer_grace_usec, new->transfer_grace_usec);
	loosest.observe = old->observe || new->observe;
	return loosest;
}

void job_clock_set_suspended(JobClock *clock, bool suspended, uint64_t now)
{
	clock->suspended_usec = job_clock_suspended_usec(clock, now);
	clock->suspended_since_usec = suspended ? now : 0;
}

uint64_t job_clock_suspended_usec(const JobClock *clock, uint64_t now)
{
	uint64_t since = clock->suspended_since_usec;

	return clock->suspended_usec + (since > 0 ? usec_sub(now, since) : 0);
}

uint64_t job_clock_runtime_usec(const JobClock *clock, uint64_t now)
{
	return usec_sub(now, clock->admitted_usec + job_clock_suspended_usec(clock, now));
}

static uint64_t grace_of(const Limits *limits, bool transferring)
{
	return transferring ? limits->transfer_grace_usec : 0;
}

uint64_t limits_runtime_in_force(const Limits *limits, bool transferring)
{
	return usec_add(limits->max_runtime_usec, grace_of(limits, transferring));
}

/* Returns how soon the CPU budget could be used up. BPF usually notices that first, but it misses a
 * job that sleeps at every timer tick. */
static uint64_t time_to_spend(uint64_t budget_usec, const Progress *progress)
{
	if (budget_usec == USEC_INFINITY)
		return USEC_INFINITY;
	return MAX((budget_usec - progress->cpu_usec) / MAX(progress->cores, 1), RECHECK_MIN_USEC);
}

LimitCheck limits_check(const Limits *limits, const Progress *progress)
{
	uint64_t stop_at = limits_runtime_in_force(limits, progress->transferring);
	uint64_t warn_at = usec_sub(limits->max_runtime_usec, limits->warn_before_usec);

	/* A starter cannot accept a hold while it sends files by itself. Stopping it would only
	 * make a finished job run again. */
	if (progress->transferring && !progress->helpers_running)
		return (LimitCheck){ .recheck_usec =
					     progress->runtime_usec < stop_at
						     ? usec_sub(stop_at, progress->runtime_usec)
						     : USEC_INFINITY };
	if (progress->runtime_usec >= stop_at)
		return (LimitCheck){ .exceeded = END_RUNTIME_LIMIT, .recheck_usec = USEC_INFINITY };
	uint64_t budget = usec_add(limits->max_cpu_usec, grace_of(limits, progress->transferring));
	if (progress->cpu_usec >= budget)
		return (LimitCheck){ .exceeded = END_CPU_LIMIT, .recheck_usec = USEC_INFINITY };

	/* A warning that is due at the very start tells a job nothing, and might end it. */
	bool warning_ahead = limits->warn_before_usec > 0 && warn_at > 0 && !progress->warned &&
			     !progress->transferring;
	bool warn = warning_ahead && progress->runtime_usec >= warn_at;
	uint64_t next = warning_ahead && !warn ? warn_at : stop_at;
	return (LimitCheck){ .warn = warn,
			     .recheck_usec = MIN(usec_sub(next, progress->runtime_usec),
						 time_to_spend(budget, progress)) };
}
