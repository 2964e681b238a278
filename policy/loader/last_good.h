/* Loads a daemon's policy, and keeps a copy of the last one that loaded. While the files are
 * broken, the daemon starts from that copy. Both functions block. */
#pragma once

#include "policy/policy.h"

#define LAST_GOOD_FILE "last-good-policy.conf"

typedef struct PolicyPaths {
	const char *files; /* as for policy_load */
	const char *copy;
} PolicyPaths;

/* Loads the policy for a daemon that starts. If the files are broken, `error` says why, and the
 * result is the copy, or without one a provisional policy. Otherwise `error` is empty. */
Policy *policy_load_first(const PolicyPaths *paths, Error *error);

/* Loads the policy again. A file that had content and is now empty counts as broken. */
int policy_load_next(const PolicyPaths *paths, Policy **policy, Error *error);
