/* A job's limits and its clock, and the check of one against the other. */
#pragma once

#include "policy/policy.h"

/* How long the scheduler has to hold a stopped job before everything in it is killed. */
#define KILL_AFTER_USEC (2 * USEC_PER_MINUTE)

typedef struct Limits {
	uint64_t max_runtime_usec;
	uint64_t max_cpu_usec;
	uint64_t warn_before_usec;
	uint64_t warn_signal;
	uint64_t transfer_grace_usec;
	bool observe;
} Limits;

/* The requested runtime may be USEC_INFINITY. A request can only lower the limit. */
Limits limits_for(const Group *group, uint64_t requested_runtime_usec);

/* Returns the higher of each old and new limit, for a job that runs across a reload. */
Limits limits_loosest(const Limits *old, const Limits *new);

static inline bool limits_are_enforced(const Limits *limits, bool paused)
{
	return !limits->observe && !paused;
}

/* A job's clock, in monotonic time. It is stopped while the scheduler has the job suspended. */
typedef struct JobClock {
	uint64_t admitted_usec;
	uint64_t suspended_usec;       /* in suspensions that are over */
	uint64_t suspended_since_usec; /* 0 while it runs */
} JobClock;

void job_clock_set_suspended(JobClock *clock, bool suspended, uint64_t now);
uint64_t job_clock_suspended_usec(const JobClock *clock, uint64_t now);
uint64_t job_clock_runtime_usec(const JobClock *clock, uint64_t now);

typedef struct Progress {
	uint64_t runtime_usec;
	uint64_t cpu_usec;
	uint64_t cores;       /* the most that the job could use at once */
	bool transferring;    /* The job's own program has run, and does not run now. */
	bool helpers_running; /* Other code of the user's runs, such as a PostCmd. */
	bool warned;
} Progress;

typedef struct LimitCheck {
	EndReason exceeded;    /* END_NONE while the job is within its limits */
	bool warn;             /* The warning is due. */
	uint64_t recheck_usec; /* how much more runtime until the result can change */
} LimitCheck;

/* Returns the runtime at which the job is stopped. During a transfer that includes the grace. */
uint64_t limits_runtime_in_force(const Limits *limits, bool transferring);

LimitCheck limits_check(const Limits *limits, const Progress *progress);
