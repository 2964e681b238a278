/* What the agent must remember of a job in addition to its record. Both are saved on the job's
 * cgroup, where the next agent finds them. */
#pragma once

#include "policy/job/limits.h"
#include "protocol/record.h"

/* Times are monotonic. */
typedef struct SavedState {
	Limits limits;
	uint64_t requested_runtime_usec;
	JobClock clock;
	uint64_t leader_pid;
	uint64_t activation; /* tells this job from others that the same slot ran */
	bool warned;
	uint64_t stopping_since_usec;
} SavedState;

/* The caller frees the text. */
char *saved_state_encode(const Record *record, const SavedState *saved);
int saved_state_decode(const char *text, Record *record, SavedState *saved, Error *error);
