#include "policy/rank/steer.h"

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

/* A party that has yet to run anything is ranked too. Its user's factor holds in every group. */
static UserStanding *list_users(const Policy *policy, const UserStanding *charges,
				size_t charge_count, Party *const *parties, size_t party_count)
{
	UserStanding *users = NEW(UserStanding, charge_count + party_count);

	for (size_t i = 0; i < charge_count; i++)
		users[i] = charges[i];
	qsort(users, charge_count, sizeof(UserStanding), compare_names);

	for (size_t i = 0; i < party_count; i++) {
		UserStanding *user = &users[charge_count + i];

		*user = (UserStanding){ parties[i]->group, .user = parties[i]->user };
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

static void set_targets(const Policy *policy, double pool_cores, Party *const *parties,
			size_t count)
{
	AUTO_FREE Share *tree = pool_share_tree(policy, pool_cores, count);
	Share *leaves = tree + 2 * policy->group_count;

	for (size_t i = 0; i < count; i++) {
		const Party *party = parties[i];

		leaves[i] = (Share){ policy->group_count + party->group->index, party_weight(party),
				     .cap = INFINITY };
		leaves[i].demand[party->nice ? DEMAND_NICE : DEMAND_ORDINARY] =
			party->held_cores + party->idle_cores;
	}
	shares_divide(tree, 2 * policy->group_count + count, pool_cores);
	for (size_t i = 0; i < count; i++)
		parties[i]->target_cores = leaves[i].grant;
}

size_t *steer_parties(const Policy *policy, double pool_cores, const UserStanding *charges,
		      size_t charge_count, Party *const *parties, size_t party_count)
{
	size_t count = charge_count + party_count;
	AUTO_FREE UserStanding *users =
		list_users(policy, charges, charge_count, parties, party_count);
	AUTO_FREE GroupStanding *standings = rank_standings(policy, users, &count);
	AUTO_FREE Holding *holdings = NEW(Holding, policy->group_count);

	qsort(users, count, sizeof(UserStanding), compare_names_and_groups);
	for (size_t i = 0; i < party_count; i++) {
		Party *party = parties[i];
		const UserStanding *user =
			bsearch(&(UserStanding){ party->group, .user = party->user }, users, count,
				sizeof(UserStanding), compare_names_and_groups);

		party->rank = user->rank + (party->nice ? count : 0);
		party->factor = user->factor;
		party->load =
			fmax(user->charge * user->factor / lifetime_seconds(policy), LOAD_MIN);
	}

	set_targets(policy, pool_cores, parties, party_count);
	for (size_t i = 0; i < party_count; i++) {
		holdings[parties[i]->group->index].held_cores += parties[i]->held_cores;
		holdings[parties[i]->group->index].target_cores += parties[i]->target_cores;
	}
	return order_groups(policy, standings, holdings);
}
