/* What each group would get of a whole pool, given what everyone asks for. */
#pragma once

#include "policy/policy.h"
#include "policy/share/share.h"

/* The groups at their indices, then a leaf for each group's own jobs, then `spare` entries for the
 * caller, who frees it. */
Share *pool_share_tree(const Policy *policy, double pool_cores, size_t spare);

typedef struct PoolGrant {
	double demand; /* of the subtree, as are the cores */
	double cores;
	double own_demand; /* the input */
	double own_cores;
	const Group *capped_by; /* the nearest group, itself included, whose cap denies it more */
} PoolGrant;

/* `grants` has an entry for each group, by Group.index. */
void pool_divide(const Policy *policy, double pool_cores, PoolGrant *grants);
