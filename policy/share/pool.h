/* Computes what each group would get of the whole pool, given the demand of every group. */
#pragma once

#include "policy/policy.h"
#include "policy/share/share.h"

/* The tree has the groups at their indices, then a leaf for the own jobs of each group, and then
 * `spare` entries for the caller. The caller frees it. */
Share *pool_share_tree(const Policy *policy, double pool_cores, size_t spare);

typedef struct PoolGrant {
	double demand; /* demand and cores are those of the whole subtree */
	double cores;
	double own_demand; /* the input */
	double own_cores;
	const Group *capped_by; /* the group or nearest ancestor whose cap limits it */
} PoolGrant;

/* `grants` has an entry for each group, by Group.index. */
void pool_divide(const Policy *policy, double pool_cores, PoolGrant *grants);
