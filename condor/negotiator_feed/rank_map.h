/* Writes the file from which the negotiator's GROUP_SORT_EXPR reads the order of the groups. */
#pragma once

#include <time.h>

#include "policy/policy.h"

/* `places` go by Group.index. After `valid_until` the negotiator goes back to its own order. */
int rank_map_write(const char *path, const Policy *policy, const size_t *places, time_t valid_until,
		   Error *error);
