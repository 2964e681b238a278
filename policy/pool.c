#include "policy/pool.h"

#include <math.h>

#include "policy/share.h"

static bool falls_short(double amount, double wanted)
{
	return amount < wanted * (1 - 1e-9);
}

static const Group *binding_cap(const Group *group, const Share *tree)
{
	while (group && falls_short(tree[group->index].grant, tree[group->index].cap))
		group = group->parent;
	return group;
}

void pool_divide(const Policy *policy, double pool_cores, PoolGrant *grants)
{
	/* The groups at their indices, and after them a leaf for each group's own jobs. */
	size_t count = policy->group_count;
	AUTO_FREE Share *tree = NEW(Share, 2 * count);

	for (size_t i = 0; i < count; i++) {
		const Group *group = policy->groups[i];
		bool capped = !group_setting(group, KEY_ACCEPT_SURPLUS)->flag;

		tree[i] = (Share){
			.parent = group->parent ? group->parent->index : 0,
			.weight = group->pool_share,
			.cap = capped ? group->pool_share * pool_cores : INFINITY,
		};
		tree[count + i] = (Share){
			.parent = i,
			.weight = group->own_share,
			.cap = INFINITY,
			.demand = { grants[i].own_demand },
		};
		grants[i].demand = grants[i].own_demand;
	}
	shares_divide(tree, 2 * count, pool_cores);

	for (size_t i = count; i-- > 0;) {
		PoolGrant *grant = &grants[i];

		grant->cores = tree[i].grant;
		grant->own_cores = tree[count + i].grant;
		grant->capped_by = falls_short(grant->cores, grant->demand)
					   ? binding_cap(policy->groups[i], tree)
					   : NULL;
		if (i > 0)
			grants[tree[i].parent].demand += grant->demand;
	}
}
