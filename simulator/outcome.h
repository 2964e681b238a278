/* The score of one replay: what each group held against what it was due, and how long it waited. */
#pragma once

#include "policy/share/pool.h"
#include "simulator/workload.h"

#define TIMELINE_BINS 256

/* Core-seconds. The share function, given the demand of the moment, says what is due. */
typedef struct Holding {
	double held;
	double due;
} Holding;

/* Of a subtree, but the root's is of its own jobs alone. */
typedef struct GroupOutcome {
	Holding total;
	double astray;     /* core-seconds by which held and due differed, either way */
	Holding *timeline; /* TIMELINE_BINS of them for the root and top-level groups, else NULL */

	size_t job_count;
	double mean_wait_seconds;
	double p95_wait_seconds;
} GroupOutcome;

typedef struct Outcome {
	const Workload *workload;
	uint64_t *start_seconds; /* by job */
	GroupOutcome *groups;    /* by Group.index */

	uint64_t seconds; /* scored so far */
	uint64_t bin_seconds;
	double due; /* core-seconds, to all groups together */
} Outcome;

Outcome *outcome_new(const Workload *workload);
void outcome_free(Outcome *outcome);
DEFINE_AUTO(Outcome, outcome_free);

/* Scores the time up to `until`, in which each group's subtree had `held` cores. */
void outcome_add_span(Outcome *outcome, uint64_t until, const uint64_t *held,
		      const PoolGrant *grants);

/* Call it once, when every job has its start. */
void outcome_sum_waits(Outcome *outcome);

/* These are parts of all the core-seconds that were due. */
double outcome_share_error(const Outcome *outcome, size_t group);
double outcome_top_level_error(const Outcome *outcome);

/* The same sum, but too much at one time makes up for too little at another. */
double outcome_top_level_net_error(const Outcome *outcome);
