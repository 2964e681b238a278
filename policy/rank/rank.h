/* Ranks groups and users by their decayed charge, divided by their share. */
#pragma once

#include "policy/policy.h"

/* What is left of a charge after `age_usec`, from 1 down to 0. */
double decay(uint64_t age_usec, uint64_t half_life_usec);

/* The same for a charge that built up evenly over `span_usec` and ended `age_usec` ago. */
double decay_spread(uint64_t age_usec, uint64_t span_usec, uint64_t half_life_usec);

#define USER_FACTOR_MIN 0.001
#define USER_FACTOR_MAX 1000

typedef struct UserStanding {
	const Group *group;
	const char *user;
	double charge;
	double factor; /* multiplies the charge among the group's users */
	double running_cores;
	size_t rank; /* among all users of the pool; 1 goes first */
	/* The user has left, or has run nothing yet. Any charge still counts for the group, but the
	 * others there do not share with this user. */
	bool is_absent;
} UserStanding;

/* An absent user has no rank, unless a factor must be shown. */
static inline bool user_is_listed(const UserStanding *user)
{
	return !user->is_absent || user->factor != 1;
}

typedef struct GroupStanding {
	double charge; /* of the subtree */
	double own_charge;
	size_t rank; /* of the group's own jobs; 1 goes first */
	/* The sibling just ahead of the subtree, where the parent stands for its own jobs; or NULL.
	 * For the root, the group just ahead of its own jobs. */
	const Group *behind;
} GroupStanding;

/* Returns one standing per group, by Group.index; the caller frees them. Merges the entries of
 * `users` that name the same user and group, ranks them, and leaves the listed ones in tree order.
 */
GroupStanding *rank_standings(const Policy *policy, UserStanding *users, size_t *user_count);
