#include "simulator/model.h"

#include <float.h>
#include <math.h>

#include "policy/rank/order.h"
#include "policy/share/share.h"

/* Returns the share of the pool that the negotiator uses as the quota for a group's own jobs. With
 * oversubscription a group also keeps the quota of its subgroups, so that quota counts twice. */
static double own_quota(Model model, const Group *group)
{
	return model == MODEL_FLAT && group->parent ? group->pool_share : group->own_share;
}

static size_t subtree_size(const Policy *policy, const Group *top)
{
	size_t end = top->index + 1;

	while (end < policy->group_count && policy->groups[end]->depth > top->depth)
		end++;
	return end - top->index;
}

/* Divides `surplus` among the unmet demand in a subtree, and returns the part that is left. */
static double allot_surplus(const Policy *policy, const Group *top, double surplus,
			    const PoolGrant *grants, Allocation *allocations)
{
	/* The tree has the subtree's groups, and after them a leaf for each group's own jobs. */
	size_t first = top->index, count = subtree_size(policy, top);
	AUTO_FREE Share *tree = NEW(Share, 2 * count);

	for (size_t i = 0; i < count; i++) {
		const Group *group = policy->groups[first + i];
		bool accepts = group == top || group_accepts_surplus(group);

		tree[i] = (Share){
			.parent = group == top ? 0 : group->parent->index - first,
			.weight = group->pool_share,
			.cap = accepts ? INFINITY : 0,
		};
		tree[count + i] = (Share){
			.parent = i,
			.weight = own_quota(MODEL_FLAT, group),
			.cap = INFINITY,
			.demand = { grants[first + i].own_demand -
				    allocations[first + i].allotted },
		};
	}
	shares_divide(tree, 2 * count, surplus);

	for (size_t i = 0; i < count; i++)
		allocations[first + i].allotted += tree[count + i].grant;
	return surplus - tree[0].grant;
}

/* From the leaves up, each group takes from its own quota, and offers the rest to its subtree and
 * then to its parent. Since quotas count twice, the total can be more than the pool has. */
static void allot_oversubscribed(const Workload *workload, const PoolGrant *grants,
				 Allocation *allocations)
{
	const Policy *policy = &workload->groups.policy;
	AUTO_FREE double *from_below = NEW(double, policy->group_count);
	double cores = (double)workload->cores;

	for (size_t i = policy->group_count; i-- > 0;) {
		const Group *group = policy->groups[i];
		double quota = cores * own_quota(MODEL_FLAT, group);
		double unused = cores * workload->groups.omitted_share[i] + from_below[i];

		allocations[i].allotted = fmin(grants[i].own_demand, quota);
		double surplus = unused + quota - allocations[i].allotted;
		if (surplus > 0 && grants[i].demand > allocations[i].allotted)
			surplus = allot_surplus(policy, group, surplus, grants, allocations);
		if (group->parent)
			from_below[group->parent->index] += surplus;
	}
}

/* HTCondor's default GROUP_SORT_EXPR sorts by cores in use divided by quota. Groups without a quota
 * come after that, and the root comes last. */
static double flat_position(Model model, const Group *group, double held)
{
	double quota = own_quota(model, group);

	if (!group->parent)
		return INFINITY;
	return quota > 0 ? held / quota : DBL_MAX;
}

static void order_by_rank(const Policy *policy, Allocation *allocations)
{
	/* A group's rank depends only on sums, so one user can represent all of its users. */
	size_t count = policy->group_count;
	AUTO_FREE UserStanding *users = NEW(UserStanding, count);
	AUTO_FREE Holding *holdings = NEW(Holding, count);

	for (size_t i = 0; i < count; i++) {
		holdings[i] = (Holding){ allocations[i].held, allocations[i].allotted };
		users[i] = (UserStanding){ policy->groups[i], "", .charge = allocations[i].charge,
					   .factor = 1 };
	}

	AUTO_FREE GroupStanding *standings = rank_standings(policy, users, &count);
	AUTO_FREE size_t *positions = order_groups(policy, standings, holdings);
	for (size_t i = 0; i < policy->group_count; i++)
		allocations[i].position = (double)positions[i];
}

void model_decide(Model model, const Workload *workload, const PoolGrant *grants,
		  Allocation *allocations)
{
	const Policy *policy = &workload->groups.policy;

	if (model == MODEL_FLAT)
		allot_oversubscribed(workload, grants, allocations);
	else
		for (size_t i = 0; i < policy->group_count; i++)
			allocations[i].allotted = grants[i].own_cores;

	if (model == MODEL_CGQUOTA)
		order_by_rank(policy, allocations);
	else
		for (size_t i = 0; i < policy->group_count; i++)
			allocations[i].position =
				flat_position(model, policy->groups[i], allocations[i].held);
}
