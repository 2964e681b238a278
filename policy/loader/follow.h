/* Reloads a policy whenever its files change. The agent does not use this: it has running jobs, so
 * it reloads only when the admin asks. */
#pragma once

#include "policy/loader/last_good.h"

typedef struct FollowedPolicy {
	PolicyPaths paths;
	Policy *policy; /* the last policy that loaded */
	Error error;    /* why the files do not load; empty if they do */
	uint64_t stamp; /* a hash of the files' inodes, sizes and change times */
} FollowedPolicy;

/* Loads the policy as policy_load_first does. */
void policy_follow_first(FollowedPolicy *followed);

/* Loads the files again if they have changed. A failure is logged once. */
void policy_follow(FollowedPolicy *followed);
