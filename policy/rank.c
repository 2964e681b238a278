#include "policy/rank.h"

#include <math.h>
#include <string.h>

double decay(uint64_t age_usec, uint64_t half_life_usec)
{
	return half_life_usec == USEC_INFINITY ? 1
					       : exp2(-(double)age_usec / (double)half_life_usec);
}

double decay_spread(uint64_t age_usec, uint64_t span_usec, uint64_t half_life_usec)
{
	if (span_usec == 0 || half_life_usec == USEC_INFINITY)
		return decay(age_usec, half_life_usec);

	double lifetimes = M_LN2 * (double)span_usec / (double)half_life_usec;
	return decay(age_usec, half_life_usec) * -expm1(-lifetimes) / lifetimes;
}

/* A subgroup, or a group's own jobs, which compete with its subgroups for its share. */
typedef struct Sibling {
	const Group *group;
	bool own_jobs;
	double share;
	double charge;
} Sibling;

static int compare_numbers(double a, double b)
{
	return (a > b) - (a < b);
}

static int compare_siblings(const void *left, const void *right)
{
	const Sibling *a = left, *b = right;
	int order = compare_numbers(a->share <= 0, b->share <= 0);

	if (order == 0)
		order = a->share > 0 ? compare_numbers(a->charge / a->share, b->charge / b->share)
				     : compare_numbers(a->charge, b->charge);
	return order != 0 ? order
			  : compare_numbers((double)a->group->index, (double)b->group->index);
}

static void rank_subtree(const Group *group, GroupStanding *standings, size_t *last_rank)
{
	AUTO_FREE Sibling *siblings = NULL;
	size_t count = 0;

	APPEND(siblings, count,
	       ((Sibling){ group, true, group->own_share, standings[group->index].own_charge }));
	for (const Group *child = group->first_child; child; child = child->next_sibling)
		APPEND(siblings, count,
		       ((Sibling){ child, false, child->pool_share,
				   standings[child->index].charge }));
	qsort(siblings, count, sizeof(Sibling), compare_siblings);

	for (size_t i = 0; i < count; i++) {
		if (i > 0 && (!siblings[i].own_jobs || !group->parent))
			standings[siblings[i].group->index].behind = siblings[i - 1].group;
		if (siblings[i].own_jobs)
			standings[group->index].rank = ++*last_rank;
		else
			rank_subtree(siblings[i].group, standings, last_rank);
	}
}

static int compare_users_by_name(const void *left, const void *right)
{
	const UserStanding *a = left, *b = right;

	if (a->group != b->group)
		return a->group->index < b->group->index ? -1 : 1;
	return strcmp(a->user, b->user);
}

static int compare_users_by_charge(const void *left, const void *right)
{
	const UserStanding *a = left, *b = right;
	int order = 0;

	if (a->group == b->group) {
		order = compare_numbers(a->charge * a->factor, b->charge * b->factor);
		if (order == 0)
			order = compare_numbers(a->factor, b->factor);
	}
	return order != 0 ? order : compare_users_by_name(left, right);
}

static size_t merge_users(UserStanding *users, size_t count)
{
	size_t merged = 0;

	qsort(users, count, sizeof(UserStanding), compare_users_by_name);
	for (size_t i = 0; i < count; i++) {
		if (merged > 0 && compare_users_by_name(&users[merged - 1], &users[i]) == 0) {
			users[merged - 1].charge += users[i].charge;
			users[merged - 1].running_cores += users[i].running_cores;
		} else {
			users[merged++] = users[i];
		}
	}
	return merged;
}

static void rank_users(const Policy *policy, const GroupStanding *standings, UserStanding *users,
		       size_t count)
{
	/* By group rank: first how many users each has, then how many go before them. */
	AUTO_FREE size_t *ahead = NEW(size_t, policy->group_count + 2);

	for (size_t i = 0; i < count; i++)
		ahead[standings[users[i].group->index].rank + 1]++;
	for (size_t rank = 1; rank <= policy->group_count; rank++)
		ahead[rank] += ahead[rank - 1];

	qsort(users, count, sizeof(UserStanding), compare_users_by_charge);
	for (size_t i = 0; i < count; i++)
		users[i].rank = ++ahead[standings[users[i].group->index].rank];
}

GroupStanding *rank_standings(const Policy *policy, UserStanding *users, size_t *user_count)
{
	GroupStanding *standings = NEW(GroupStanding, policy->group_count);
	size_t last_rank = 0;

	if (*user_count > 0)
		*user_count = merge_users(users, *user_count);
	for (size_t i = 0; i < *user_count; i++)
		standings[users[i].group->index].own_charge += users[i].charge;

	for (size_t i = policy->group_count; i-- > 0;) {
		standings[i].charge += standings[i].own_charge;
		if (i > 0)
			standings[policy->groups[i]->parent->index].charge += standings[i].charge;
	}

	rank_subtree(policy_root(policy), standings, &last_rank);
	if (*user_count > 0)
		rank_users(policy, standings, users, *user_count);
	return standings;
}
