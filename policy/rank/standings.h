/* Shows the ranking as JSON, with the share, use, standing and reason of each group and user. */
#pragma once

#include "common/json.h"
#include "policy/rank/rank.h"

/* Ranks `users` in place. `pool_cores` is 0 if it is unknown, and then no cap is named. */
json_t *standings_to_view(const Policy *policy, UserStanding *users, size_t user_count,
			  double pool_cores);

typedef void UserRowHandler(void *context, json_t *view, json_t *row);

/* Returns the same view without "users". The users' rows go to `handle` one at a time, in tree
 * order, since a row takes forty times the memory of its UserStanding. */
json_t *standings_each_user(const Policy *policy, UserStanding *users, size_t user_count,
			    double pool_cores, UserRowHandler *handle, void *context);
