/* A policy that keeps up with its files, for programs that have no running jobs to protect. */
#pragma once

#include "policy/loader/last_good.h"

typedef struct FollowedPolicy {
	PolicyPaths paths;
	Policy *policy; /* the last good one */
	Error error;    /* why the files do not load; empty if they do */
	uint64_t stamp;
} FollowedPolicy;

void policy_follow_first(FollowedPolicy *followed);

/* Loads the files again if they have changed. A failure is logged once. */
void policy_follow(FollowedPolicy *followed);
