/* What the agent must remember of a job beside its record. Both are written to the job's cgroup,
 * where the next agent finds them. */
#pragma once

#include "common/record.h"
#include "policy/limits.h"

/* Times are monotonic. */
typedef struct Memo {
	Limits limits;
	uint64_t wish_usec;
	JobClock clock;
	uint64_t leader_pid;
	uint64_t activation; /* tells this job from others that the same slot ran */
	bool warned;
	uint64_t stopping_since_usec;
} Memo;

/* The caller frees it. */
char *memo_encode(const Record *record, const Memo *memo);
int memo_decode(const char *text, Record *record, Memo *memo, Error *error);
