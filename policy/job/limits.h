/* When a job is warned and when it is stopped. Time is an argument. */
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

/* `wish_usec` is the runtime that the job asked for, or USEC_INFINITY. It can only tighten. */
Limits limits_for(const Group *group, uint64_t wish_usec);

/* For a job that runs across a reload: the more generous of each old and new limit. */
Limits limits_loosest(const Limits *old, const Limits *new);

/* A job's clock, in monotonic time. It stands while the scheduler has the job suspended. */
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
	bool transferring;    /* the job's own program has run and is not running now */
	bool helpers_running; /* other code of the user's is: a PostCmd or a transfer plugin */
	bool warned;
} Progress;

typedef struct Verdict {
	EndReason exceeded;    /* END_NONE while the job is within its limits */
	bool warn;             /* send the warning now */
	uint64_t recheck_usec; /* how much more runtime until the verdict can change */
} Verdict;

/* The runtime at which the job is stopped, which includes the grace while it transfers. */
uint64_t limits_runtime_in_force(const Limits *limits, bool transferring);

Verdict limits_judge(const Limits *limits, const Progress *progress);
