/* The file from which the negotiator's GROUP_SORT_EXPR reads the order of the groups. */
#pragma once

#include <time.h>

#include "policy/rank.h"

/* After `valid_until` the negotiator goes back to its own order. Ranks the charges in place. */
int rank_map_write(const char *path, const Policy *policy, UserStanding *charges, size_t *count,
		   time_t valid_until, Error *error);
