#include "policy/rank/order.h"

#include <sys/param.h>

#define ROUNDING 1e-6

typedef enum Fullness {
	FULLNESS_SHORT,
	FULLNESS_ON_TARGET,
	FULLNESS_OVER,
	FULLNESS_COUNT,
} Fullness;

static Fullness fullness_of(double excess_cores)
{
	if (excess_cores < -ROUNDING)
		return FULLNESS_SHORT;
	return excess_cores < 1 - ROUNDING ? FULLNESS_ON_TARGET : FULLNESS_OVER;
}

size_t *order_groups(const Policy *policy, const GroupStanding *standings, const Holding *holdings)
{
	size_t count = policy->group_count, last_place = 0;
	AUTO_FREE double *excess = NEW(double, count);
	AUTO_FREE Fullness *fullness = NEW(Fullness, count);
	AUTO_FREE size_t *by_rank = NEW(size_t, count);
	size_t *places = NEW(size_t, count);

	/* Of each subtree, but for the root only of its own jobs. */
	for (size_t i = count; i-- > 0;) {
		excess[i] += holdings[i].held_cores - holdings[i].target_cores;
		if (policy->groups[i]->depth > 1)
			excess[policy->groups[i]->parent->index] += excess[i];
	}
	for (size_t i = 0; i < count; i++) {
		fullness[i] = fullness_of(excess[i]);
		if (policy->groups[i]->depth > 1)
			fullness[i] = MAX(fullness[i], fullness[policy->groups[i]->parent->index]);
		by_rank[standings[i].rank - 1] = i;
	}

	for (Fullness tier = 0; tier < FULLNESS_COUNT; tier++)
		for (size_t i = 0; i < count; i++)
			if (fullness[by_rank[i]] == tier)
				places[by_rank[i]] = ++last_place;
	return places;
}
