/* The words that tell a user why a job was stopped and what to do about it. */
#pragma once

#include "policy/job/limits.h"

typedef struct Stop {
	EndReason cause; /* END_RUNTIME_LIMIT or END_CPU_LIMIT */
	const char *user;
	const char *group;
	bool scheduled;
	uint64_t wish_usec;
	const Limits *limits;
	const Progress *progress;
} Stop;

/* The caller frees it. */
char *stop_reason(const Policy *policy, const Stop *stop);
