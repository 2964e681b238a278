#include "policy/rank/targets.h"

#include <math.h>
#include <string.h>

#include "policy/rank/order.h"
#include "policy/share/pool.h"

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const UserStanding *)left)->user, ((const UserStanding *)right)->user);
}

static int compare_names_and_groups(const void *left, const void *right)
{
	const UserStanding *a = left, *b = right;
	int order = compare_names(a, b);

	return order != 0
		       ? order
		       : (a->group->index > b->group->index) - (a->group->index < b->group->index);
}

/* A consumer that has yet to run anything is ranked too. Its user's factor holds in every group. */
static UserStanding *list_users(const Policy *policy, const UserStanding *charges,
				size_t charge_count, Consumer *const *consumers,
				size_t consumer_count)
{
	UserStanding *users = NEW(UserStanding, charge_count + consumer_count);

	for (size_t i = 0; i < charge_count; i++)
		users[i] = charges[i];
	qsort(users, charge_count, sizeof(UserStanding), compare_names);

	for (size_t i = 0; i < consumer_count; i++) {
		UserStanding *user = &users[charge_count + i];

		*user = (UserStanding){ consumers[i]->group, .user = consumers[i]->user };
		const UserStanding *known =
			bsearch(user, users, charge_count, sizeof(UserStanding), compare_names);
		user->factor = known ? known->factor : 1;
	}
	return users;
}

/* Steady use of N cores builds up a charge of N times this. A charge that never decays is measured
 * against a day. */
static double lifetime_seconds(const Policy *policy)
{
	uint64_t half_life_usec = group_setting(policy_root(policy), KEY_HALF_LIFE)->usec;

	return usec_to_seconds(half_life_usec == USEC_INFINITY ? USEC_PER_DAY : half_life_usec) /
	       M_LN2;
}

static void set_targets(const Policy *policy, double pool_cores, Consumer *const *consumers,
			size_t count)
{
	AUTO_FREE Share *tree = pool_share_tree(policy, pool_cores, count);
	Share *leaves = tree + 2 * policy->group_count;

	for (size_t i = 0; i < count; i++) {
		const Consumer *consumer = consumers[i];

		leaves[i] = (Share){ policy->group_count + consumer->group->index,
				     consumer_weight(consumer), .cap = INFINITY };
		leaves[i].demand[consumer->nice ? DEMAND_NICE : DEMAND_ORDINARY] =
			consumer->held_cores + consumer->idle_cores;
	}
	shares_divide(tree, 2 * policy->group_count + count, pool_cores);
	for (size_t i = 0; i < count; i++)
		consumers[i]->target_cores = leaves[i].grant;
}

size_t *targets_assign(const Policy *policy, double pool_cores, const UserStanding *charges,
		       size_t charge_count, Consumer *const *consumers, size_t consumer_count)
{
	size_t count = charge_count + consumer_count;
	AUTO_FREE UserStanding *users =
		list_users(policy, charges, charge_count, consumers, consumer_count);
	AUTO_FREE GroupStanding *standings = rank_standings(policy, users, &count);
	AUTO_FREE Holding *holdings = NEW(Holding, policy->group_count);

	qsort(users, count, sizeof(UserStanding), compare_names_and_groups);
	for (size_t i = 0; i < consumer_count; i++) {
		Consumer *consumer = consumers[i];
		const UserStanding *user =
			bsearch(&(UserStanding){ consumer->group, .user = consumer->user }, users,
				count, sizeof(UserStanding), compare_names_and_groups);

		consumer->rank = user->rank + (consumer->nice ? count : 0);
		consumer->factor = user->factor;
		consumer->load =
			fmax(user->charge * user->factor / lifetime_seconds(policy), LOAD_MIN);
	}

	set_targets(policy, pool_cores, consumers, consumer_count);
	for (size_t i = 0; i < consumer_count; i++) {
		holdings[consumers[i]->group->index].held_cores += consumers[i]->held_cores;
		holdings[consumers[i]->group->index].target_cores += consumers[i]->target_cores;
	}
	return order_groups(policy, standings, holdings);
}
