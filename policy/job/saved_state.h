/* What the agent must remember of a job beside its record. Both are written to the job's cgroup,
 * where the next agent finds them. */
#pragma once

#include "policy/job/limits.h"
#include "protocol/record.h"

/* Times are monotonic. */
typedef struct SavedState {
	Limits limits;
	uint64_t wish_usec;
	JobClock clock;
	uint64_t leader_pid;
	uint64_t activation; /* tells this job from others that the same slot ran */
	bool warned;
	uint64_t stopping_since_usec;
} SavedState;

/* The caller frees it. */
char *saved_state_encode(const Record *record, const SavedState *saved);
int saved_state_decode(const char *text, Record *record, SavedState *saved, Error *error);
