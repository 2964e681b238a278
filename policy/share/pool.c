#include "policy/share/pool.h"

#include <math.h>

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

Share *pool_share_tree(const Policy *policy, double pool_cores, size_t spare)
{
	size_t count = policy->group_count;
	Share *tree = NEW(Share, 2 * count + spare);

	for (size_t i = 0; i < count; i++) {
		const Group *group = policy->groups[i];
		bool capped = !group_accepts_surplus(group);

		tree[i] = (Share){
			.parent = group->parent ? group->parent->index : 0,
			.weight = group->pool_share,
			.cap = capped ? group->pool_share * pool_cores : INFINITY,
		};
		tree[count + i] =
			(Share){ .parent = i, .weight = group->own_share, .cap = INFINITY };
	}
	return tree;
}

void pool_divide(const Policy *policy, double pool_cores, PoolGrant *grants)
{
	AUTO_FREE Share *tree = pool_share_tree(policy, pool_cores, 0);
	size_t count = policy->group_count;

	for (size_t i = 0; i < count; i++)
		grants[i].demand = tree[count + i].demand[DEMAND_ORDINARY] = grants[i].own_demand;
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
