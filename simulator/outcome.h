/* Measures a replay: the cores that each group held, the cores it was due, and its jobs' waits. */
#pragma once

#include "policy/share/pool.h"
#include "simulator/workload.h"

#define TIMELINE_BINS 256

/* Both are in core-seconds. pool_divide says what is due, from the demand at that time. */
typedef struct CoreUse {
	double held;
	double due;
} CoreUse;

/* This covers a group's subtree. For the root it covers only the jobs without a group. */
typedef struct GroupOutcome {
	CoreUse total;
	double deviation;  /* core-seconds by which held was above or below due */
	CoreUse *timeline; /* TIMELINE_BINS entries; NULL for a subgroup */

	size_t job_count;
	double mean_wait_seconds;
	double p95_wait_seconds;
} GroupOutcome;

typedef struct Outcome {
	const Workload *workload;
	uint64_t *start_seconds; /* by job */
	GroupOutcome *groups;    /* by Group.index */

	uint64_t seconds; /* measured so far */
	uint64_t bin_seconds;
	double due; /* core-seconds, to all groups together */
} Outcome;

Outcome *outcome_new(const Workload *workload);
void outcome_free(Outcome *outcome);
DEFINE_AUTO(Outcome, outcome_free);

/* Adds the time up to `until`, in which each group's subtree had `held` cores. */
void outcome_add_span(Outcome *outcome, uint64_t until, const uint64_t *held,
		      const PoolGrant *grants);

/* Call this once, after every job has started. */
void outcome_sum_waits(Outcome *outcome);

/* These return a fraction of all the core-seconds that were due. */
double outcome_share_error(const Outcome *outcome, size_t group);
double outcome_top_level_error(const Outcome *outcome);

/* In the net error, too many cores at one time make up for too few at another time. */
double outcome_top_level_net_error(const Outcome *outcome);
