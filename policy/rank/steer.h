/* From the ranking and from what everyone holds and wants: what the negotiator should aim for. */
#pragma once

#include "policy/rank/rank.h"

/* One owner's ordinary jobs in one group, or their nice ones. */
typedef struct Party {
	const Group *group;
	const char *user;
	bool nice;
	double held_cores;
	double idle_cores;

	/* The results. */
	size_t rank; /* as the user's, with all nice parties last */
	double factor;
	double load; /* the cores that would keep up its charge times its factor */
	double target_cores;
} Party;

/* In a group, cores go to users in inverse proportion to load times factor, as in HTCondor. The
 * factor counts twice there, so that a factor of 4 gives a quarter both at first and in the long
 * run. No load is below this, since none of HTCondor's priorities is. */
#define LOAD_MIN 0.5

static inline double party_weight(const Party *party)
{
	return 1 / (party->load * party->factor);
}

/* Returns the groups' places, as order_groups does. */
size_t *steer_parties(const Policy *policy, double pool_cores, const UserStanding *charges,
		      size_t charge_count, Party *const *parties, size_t party_count);
