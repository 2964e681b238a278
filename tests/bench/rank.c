/* Usage: rank POLICY
 * Gives each member of each group a charge, and prints the milliseconds that ranking them takes. */
#include "policy/rank/rank.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"
#include "policy/loader/load.h"

static UserStanding *list_members(const Policy *policy, size_t *count)
{
	UserStanding *users = NULL;

	for (size_t i = 1; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];
		const Members *members = group->settings[KEY_MEMBERS].members;

		for (size_t j = 0; members && j < members->user_count; j++)
			APPEND(users, *count,
			       ((UserStanding){ group, members->users[j], 1e6 * drand48(),
						.factor = 1 }));
	}
	return users;
}

static void shuffle(UserStanding *users, size_t count)
{
	for (; count > 1; count--) {
		UserStanding *other = &users[(size_t)lrand48() % count], last = users[count - 1];

		users[count - 1] = *other;
		*other = last;
	}
}

int main(int argc, char **argv)
{
	AUTO(policy_unref) Policy *policy = NULL;
	Error error = { "Usage: rank POLICY" };
	size_t count = 0;

	if (argc != 2 || policy_load(argv[1], &policy, &error) < 0) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}

	AUTO_FREE UserStanding *users = list_members(policy, &count);
	shuffle(users, count);

	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);
	free(rank_standings(policy, users, &count));
	printf("%.3f\n", (double)(now_usec(CLOCK_MONOTONIC) - began_usec) / USEC_PER_MSEC);
	return EXIT_SUCCESS;
}
