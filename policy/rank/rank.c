#include "policy/rank/rank.h"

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
	bool has_share;
	double load; /* its charge over its share, or without one its charge */
} Sibling;

static Sibling sibling_of(const Group *group, bool own_jobs, double share, double charge)
{
	return (Sibling){ group, own_jobs, share > 0, share > 0 ? charge / share : charge };
}

static int compare_numbers(double a, double b)
{
	return (a > b) - (a < b);
}

static int compare_siblings(const void *left, const void *right)
{
	const Sibling *a = left, *b = right;
	int order = b->has_share - a->has_share;

	if (order == 0)
		order = compare_numbers(a->load, b->load);
	return order != 0 ? order
			  : compare_numbers((double)a->group->index, (double)b->group->index);
}

/* `siblings` has room for this level and for all that are below it. */
static void rank_subtree(const Group *group, GroupStanding *standings, Sibling *siblings,
			 size_t *last_rank)
{
	size_t count = 1;

	siblings[0] = sibling_of(group, true, group->own_share, standings[group->index].own_charge);
	for (const Group *child = group->first_child; child; child = child->next_sibling)
		siblings[count++] =
			sibling_of(child, false, child->pool_share, standings[child->index].charge);
	qsort(siblings, count, sizeof(Sibling), compare_siblings);

	for (size_t i = 0; i < count; i++) {
		if (i > 0 && (!siblings[i].own_jobs || !group->parent))
			standings[siblings[i].group->index].behind = siblings[i - 1].group;
		if (siblings[i].own_jobs)
			standings[group->index].rank = ++*last_rank;
		else
			rank_subtree(siblings[i].group, standings, siblings + count, last_rank);
	}
}

static int compare_users_by_name(const void *left, const void *right)
{
	return strcmp(((const UserStanding *)left)->user, ((const UserStanding *)right)->user);
}

static int compare_users_by_charge(const void *left, const void *right)
{
	const UserStanding *a = left, *b = right;
	int order = compare_numbers(a->charge * a->factor, b->charge * b->factor);

	if (order == 0)
		order = compare_numbers(a->factor, b->factor);
	return order != 0 ? order : compare_users_by_name(left, right);
}

/* Merges the entries of one group that name the same user, and orders them. Returns their count. */
static size_t order_users(UserStanding *users, size_t count)
{
	size_t merged = 1;

	if (count < 2)
		return count;

	qsort(users, count, sizeof(UserStanding), compare_users_by_name);
	for (size_t i = 1; i < count; i++) {
		if (compare_users_by_name(&users[merged - 1], &users[i]) == 0) {
			users[merged - 1].charge += users[i].charge;
			users[merged - 1].running_cores += users[i].running_cores;
			users[merged - 1].is_absent &= users[i].is_absent;
		} else {
			users[merged++] = users[i];
		}
	}
	qsort(users, merged, sizeof(UserStanding), compare_users_by_charge);
	return merged;
}

/* Puts the users in the order of their groups without a comparison, and counts each group's. */
static void partition_by_group(UserStanding *users, size_t count, size_t *sizes, size_t group_count)
{
	AUTO_FREE size_t *next = NEW(size_t, group_count);

	/* `rank` serves as scratch space: first for the group's index, then for the new position.
	 */
	for (size_t i = 0; i < count; i++)
		sizes[users[i].rank = users[i].group->index]++;
	for (size_t i = 1; i < group_count; i++)
		next[i] = next[i - 1] + sizes[i - 1];
	for (size_t i = 0; i < count; i++)
		users[i].rank = next[users[i].rank]++;

	/* Each pass puts at least half of the remaining users in place. No swap depends on the one
	 * before it, so the CPU can overlap their cache misses. */
	for (bool moved = true; moved;) {
		moved = false;
		for (size_t i = 0; i < count; i++)
			if (users[i].rank != i) {
				UserStanding user = users[i];

				users[i] = users[user.rank];
				users[user.rank] = user;
				moved = true;
			}
	}
}

/* Sets each group's own charge, and its count of users in `sizes`. Returns the count of all. */
static size_t order_by_group(const Policy *policy, UserStanding *users, size_t count,
			     GroupStanding *standings, size_t *sizes)
{
	size_t done = 0, kept = 0;

	partition_by_group(users, count, sizes, policy->group_count);
	for (size_t i = 0; done < count; i++) {
		UserStanding *first = users + done;

		done += sizes[i];
		size_t merged = order_users(first, sizes[i]), kept_before = kept;
		for (size_t j = 0; j < merged; j++) {
			standings[i].own_charge += first[j].charge;
			if (user_is_listed(&first[j]))
				users[kept++] = first[j];
		}
		sizes[i] = kept - kept_before;
	}
	return kept;
}

static void rank_users(const Policy *policy, const GroupStanding *standings, const size_t *sizes,
		       UserStanding *users)
{
	/* By group rank: first how many users each has, then how many go before them. */
	AUTO_FREE size_t *ahead = NEW(size_t, policy->group_count + 2);

	for (size_t i = 0; i < policy->group_count; i++)
		ahead[standings[i].rank + 1] = sizes[i];
	for (size_t rank = 1; rank <= policy->group_count; rank++)
		ahead[rank] += ahead[rank - 1];

	for (size_t i = 0; i < policy->group_count; i++)
		for (size_t j = 1; j <= sizes[i]; j++)
			users++->rank = ahead[standings[i].rank] + j;
}

GroupStanding *rank_standings(const Policy *policy, UserStanding *users, size_t *user_count)
{
	GroupStanding *standings = NEW(GroupStanding, policy->group_count);
	AUTO_FREE size_t *sizes = NEW(size_t, policy->group_count);
	AUTO_FREE Sibling *room = NEW(Sibling, policy->group_count + GROUP_DEPTH_MAX + 1);
	size_t last_rank = 0;

	*user_count = order_by_group(policy, users, *user_count, standings, sizes);
	for (size_t i = policy->group_count; i-- > 0;) {
		standings[i].charge += standings[i].own_charge;
		if (i > 0)
			standings[policy->groups[i]->parent->index].charge += standings[i].charge;
	}

	rank_subtree(policy_root(policy), standings, room, &last_rank);
	rank_users(policy, standings, sizes, users);
	return standings;
}
