/* The ranking as people see it: each group's and user's share, use, standing, rank, and why. */
#pragma once

#include "common/json.h"
#include "policy/rank.h"

/* Ranks `users` in place. `pool_cores` is 0 if it is unknown, and then no cap is named. */
json_t *standings_to_view(const Policy *policy, UserStanding *users, size_t user_count,
			  double pool_cores);
