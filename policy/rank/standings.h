/* The ranking as people see it: each group's and user's share, use, standing, rank, and why. */
#pragma once

#include "common/json.h"
#include "policy/rank/rank.h"

/* Ranks `users` in place. `pool_cores` is 0 if it is unknown, and then no cap is named. */
json_t *standings_to_view(const Policy *policy, UserStanding *users, size_t user_count,
			  double pool_cores);

typedef void UserRowHandler(void *context, json_t *view, json_t *row);

/* The same view without "users". Their rows go to `handle` one at a time, in tree order, since a
 * row takes forty times the memory of its UserStanding. */
json_t *standings_each_user(const Policy *policy, UserStanding *users, size_t user_count,
			    double pool_cores, UserRowHandler *handle, void *context);
