#include "simulator/model.h"

#include <float.h>
#include <math.h>

#include "policy/rank/order.h"
#include "policy/share/share.h"

/* The share of the pool that the negotiator takes for the quota of a group's own jobs. With
 * oversubscription, a group keeps what it has given to its subgroups, so that counts twice. */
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

/* Divides `surplus` among the demand still unmet in a subtree, and returns what nobody took. */
static double allot_surplus(const Policy *policy, const Group *top, double surplus,
			    const PoolGrant *grants, Bid *bids)
{
	/* The subtree's groups, and after them a leaf for each group's own jobs. */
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
			.demand = { grants[first + i].own_demand - bids[first + i].allotted },
		};
	}
	shares_divide(tree, 2 * count, surplus);

	for (size_t i = 0; i < count; i++)
		bids[first + i].allotted += tree[count + i].grant;
	return surplus - tree[0].grant;
}

/* From the leaves up, each group takes from its own quota, and offers the rest to its subtree and
 * then to its parent. Since quotas count twice, the total can be more than the pool has. */
static void allot_oversubscribed(const Workload *workload, const PoolGrant *grants, Bid *bids)
{
	const Policy *policy = &workload->groups.policy;
	AUTO_FREE double *from_below = NEW(double, policy->group_count);
	double cores = (double)workload->cores;

	for (size_t i = policy->group_count; i-- > 0;) {
		const Group *group = policy->groups[i];
		double quota = cores * own_quota(MODEL_FLAT, group);
		double unused = cores * workload->groups.absent_share[i] + from_below[i];

		bids[i].allotted = fmin(grants[i].own_demand, quota);
		double surplus = unused + quota - bids[i].allotted;
		if (surplus > 0 && grants[i].demand > bids[i].allotted)
			surplus = allot_surplus(policy, group, surplus, grants, bids);
		if (group->parent)
			from_below[group->parent->index] += surplus;
	}
}

/* The default GROUP_SORT_EXPR: use over quota, then groups without quota, and the root last. */
static double flat_place(Model model, const Group *group, double held)
{
	double quota = own_quota(model, group);

	if (!group->parent)
		return INFINITY;
	return quota > 0 ? held / quota : DBL_MAX;
}

static void place_by_rank(const Policy *policy, Bid *bids)
{
	/* Only sums decide a group's rank, so one user can stand for all of the group's. */
	size_t count = policy->group_count;
	AUTO_FREE UserStanding *users = NEW(UserStanding, count);
	AUTO_FREE Holding *holdings = NEW(Holding, count);

	for (size_t i = 0; i < count; i++) {
		holdings[i] = (Holding){ bids[i].held, bids[i].allotted };
		users[i] = (UserStanding){ policy->groups[i], "", .charge = bids[i].charge,
					   .factor = 1 };
	}

	AUTO_FREE GroupStanding *standings = rank_standings(policy, users, &count);
	AUTO_FREE size_t *places = order_groups(policy, standings, holdings);
	for (size_t i = 0; i < policy->group_count; i++)
		bids[i].place = (double)places[i];
}

void model_decide(Model model, const Workload *workload, const PoolGrant *grants, Bid *bids)
{
	const Policy *policy = &workload->groups.policy;

	if (model == MODEL_FLAT)
		allot_oversubscribed(workload, grants, bids);
	else
		for (size_t i = 0; i < policy->group_count; i++)
			bids[i].allotted = grants[i].own_cores;

	if (model == MODEL_CGQUOTA)
		place_by_rank(policy, bids);
	else
		for (size_t i = 0; i < policy->group_count; i++)
			bids[i].place = flat_place(model, policy->groups[i], bids[i].held);
}
