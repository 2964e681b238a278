#include "policy/rank/rank.h"
#include "policy/rank/standings.h"
#include "tests/unit/support.h"

static size_t rank_of(const Policy *policy, const GroupStanding *standings, const char *group)
{
	return standings[policy_find(policy, group)->index].rank;
}

static void F4_an_idle_subgroup_of_a_full_group_waits(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from("[Group A]\nQuota=30%\n[Group A.Prod]\nQuota=1\n"
				     "[Group A.Prod.MC]\nQuota=50%\n[Group A.Prod.SC]\nQuota=50%\n"
				     "[Group B]\nQuota=20%\n[Group Guest]\n");
	UserStanding users[] = { { policy_find(policy, "A.Prod.MC"), "alice", .charge = 30,
				   .factor = 1 },
				 { policy_find(policy, "B"), "bob", .charge = 10, .factor = 1 } };
	AUTO_FREE GroupStanding *standings =
		rank_standings(policy, users, &(size_t){ COUNT_OF(users) });
	const char *order[] = { NO_GROUP, "B", "A.Prod.SC", "A.Prod.MC", "A.Prod", "A", "Guest" };

	for (size_t i = 0; i < COUNT_OF(order); i++)
		assert_int_equal(rank_of(policy, standings, order[i]), i + 1);
	assert_near(standings[policy_find(policy, "A")->index].charge, 30);
}

static void users_follow_their_groups_and_then_their_own_charge(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from("[Group A]\nQuota=50%\n[Group B]\nQuota=50%\n");
	const Group *a = policy_find(policy, "A"), *b = policy_find(policy, "B");
	UserStanding users[] = { { b, "dave", .charge = 9, .factor = 1 },
				 { a, "alice", .charge = 4, .factor = 1 },
				 { a, "carol", .charge = 5, .factor = 1 },
				 { a, "bob", .charge = 5, .factor = 1 },
				 { a, "alice", .charge = 4, .factor = 1 } };
	size_t count = COUNT_OF(users);
	const char *names[] = { "bob", "carol", "alice", "dave" };
	const size_t ranks[] = { 2, 3, 4, 1 };

	free(rank_standings(policy, users, &count));
	assert_int_equal(count, COUNT_OF(names));
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		assert_string_equal(users[i].user, names[i]);
		assert_int_equal(users[i].rank, ranks[i]);
	}
}

static void a_pool_without_users_has_standings(void **state)
{
	AUTO(policy_unref) Policy *policy = policy_from("[Group A]\nQuota=50%\n");
	AUTO_JSON json_t *view = standings_to_view(policy, NULL, 0, 8);

	assert_int_equal(json_array_size(json_object_get(view, "groups")), 2);
	assert_int_equal(json_array_size(json_object_get(view, "users")), 0);
}

static void a_long_job_decays_as_its_pieces_would(void **state)
{
	double pieces = 0;

	assert_near(decay(2 * USEC_PER_DAY, USEC_PER_DAY), 0.25);
	assert_near(decay(USEC_PER_DAY, USEC_INFINITY), 1);
	for (uint64_t hour = 0; hour < 168; hour++)
		pieces += decay_spread(hour * USEC_PER_HOUR, USEC_PER_HOUR, USEC_PER_DAY);
	assert_near(168 * decay_spread(0, 168 * USEC_PER_HOUR, USEC_PER_DAY), pieces);
}

static void users_in_any_order_come_out_merged_by_group_and_by_charge(void **state)
{
	static const char *const names[] = { "a", "b", "c", "d", "e", "f", "g" };
	AUTO(policy_unref)
	Policy *policy = policy_from("[Group A]\nQuota=30%\n[Group A.X]\nQuota=1\n[Group B]\n"
				     "Quota=20%\n[Group C]\n");

	random_seed(1);
	for (int round = 0; round < 200; round++) {
		UserStanding users[60];
		size_t count = random_below(COUNT_OF(users));
		double unranked = 0;

		for (size_t i = 0; i < count; i++) {
			users[i] =
				(UserStanding){ policy->groups[random_below(policy->group_count)],
						names[random_below(COUNT_OF(names))],
						(double)random_below(4), .factor = 1 };
			unranked += users[i].charge;
		}

		AUTO_FREE GroupStanding *standings = rank_standings(policy, users, &count);
		for (const UserStanding *user = users; user < users + count; user++) {
			size_t ahead = 0;

			for (const UserStanding *other = users; other < users + count; other++)
				if (other->group != user->group) {
					assert_int_equal(other < user,
							 other->group->index < user->group->index);
					ahead += standings[other->group->index].rank <
						 standings[user->group->index].rank;
				} else if (other < user) {
					assert_string_not_equal(other->user, user->user);
					assert_true(other->charge <= user->charge);
					ahead++;
				}
			assert_int_equal(user->rank, ahead + 1);
			unranked -= user->charge;
		}
		assert_near(unranked, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(F4_an_idle_subgroup_of_a_full_group_waits),
		cmocka_unit_test(users_follow_their_groups_and_then_their_own_charge),
		cmocka_unit_test(users_in_any_order_come_out_merged_by_group_and_by_charge),
		cmocka_unit_test(a_pool_without_users_has_standings),
		cmocka_unit_test(a_long_job_decays_as_its_pieces_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
