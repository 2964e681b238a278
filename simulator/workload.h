/* Builds the input of a replay: a pool, its groups, and the jobs of a trace that can run there. */
#pragma once

#include "simulator/mapping.h"
#include "simulator/subset.h"

/* Shares are products of fractions, so a whole number of cores may come out slightly too low. */
#define CORES_ROUNDING 1e-6

typedef enum SkipReason {
	SKIP_UNREADABLE,
	SKIP_INCOMPLETE, /* no submit time, run time or size */
	SKIP_PARTIAL,    /* one part of a checkpointed job, which also has a line as a whole */
	SKIP_OVER_POOL,
	SKIP_OVER_CAP,
	SKIP_COUNT,
} SkipReason;

/* One user in one group. */
typedef struct Submitter {
	const Group *group;
	size_t first_job;
} Submitter;

typedef struct Submission {
	uint64_t submit_seconds; /* since the first job's */
	uint64_t run_seconds;
	uint64_t cores;
	size_t submitter;
	size_t next_job; /* of the same submitter; SIZE_MAX after the last */
} Submission;

typedef struct Workload {
	uint64_t cores;
	Subset groups;

	Submission *jobs; /* in the order of submission; at least one */
	size_t job_count;
	Submitter *submitters;
	size_t submitter_count;

	size_t skipped[SKIP_COUNT];
	size_t unmapped;  /* jobs that match no group, and so are replayed in the root */
	size_t anonymous; /* unmapped jobs that have neither a user nor a group in the trace */
} Workload;

/* The policy's shares must have been computed for `cores`. The policy must outlive the workload. */
int workload_new(const Trace *trace, const Mapping *mapping, uint64_t cores, Workload **workload,
		 Error *error);

void workload_free(Workload *workload);
DEFINE_AUTO(Workload, workload_free);

/* Returns the most cores that the group's subtree may hold, ignoring the caps of its ancestors. */
uint64_t workload_cap(const Workload *workload, const Group *group);

static inline const Group *workload_job_group(const Workload *workload, size_t job)
{
	return workload->submitters[workload->jobs[job].submitter].group;
}
