/* Works out how many cores each user should hold, from the ranking and the pool's demand. */
#pragma once

#include "policy/rank/rank.h"

/* One user's jobs in one group. The user's nice jobs are a consumer of their own. */
typedef struct Consumer {
	const Group *group;
	const char *user;
	bool nice;
	double held_cores;
	double idle_cores;

	/* The results. */
	size_t rank; /* as the user's, with all nice consumers last */
	double factor;
	double load; /* the steady use, in cores, that gives its charge; times its factor */
	double target_cores;
} Consumer;

/* HTCondor's real priorities are never below this. */
#define LOAD_MIN 0.5

/* Within a group, cores go to users in proportion to this weight, as in HTCondor. The load contains
 * the factor too, so that a factor of 4 gives a quarter of the cores both at first and later. */
static inline double consumer_weight(const Consumer *consumer)
{
	return 1 / (consumer->load * consumer->factor);
}

/* Sets the results in each consumer. Returns the groups' places, as order_groups() does. */
size_t *targets_assign(const Policy *policy, double pool_cores, const UserStanding *charges,
		       size_t charge_count, Consumer *const *consumers, size_t consumer_count);
