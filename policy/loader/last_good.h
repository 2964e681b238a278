/* How a daemon loads its policy: it keeps a copy of each one that loads, and starts from that copy
 * while the files are broken. Both functions block. */
#pragma once

#include "policy/policy.h"

#define LAST_GOOD_FILE "last-good-policy.conf"

typedef struct PolicyPaths {
	const char *files; /* as for policy_load */
	const char *copy;
} PolicyPaths;

/* For a daemon that starts. `error` says why the result is not what the files say, or is empty.
 * With broken files and no copy, the result is a provisional policy. */
Policy *policy_load_first(const PolicyPaths *paths, Error *error);

/* Fails if the files are broken, or if one that had content in the last good policy is now empty.
 */
int policy_load_next(const PolicyPaths *paths, Policy **policy, Error *error);
