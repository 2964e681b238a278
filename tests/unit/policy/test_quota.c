#include <stdio.h>

#include "policy/quota.h"
#include "policy/share/pool.h"
#include "tests/unit/support.h"

static double share_of(const Policy *policy, const char *group)
{
	return group_shown_share(policy_find(policy, group));
}

static void F2_fractions_multiply_down_the_tree(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from(
		"[Group Atlas]\nQuota=0.3537\n[Group Atlas.Pilot]\nQuota=0.2\n[Group Atlas.Prod]\nQuota=80%\n");

	assert_near(share_of(policy, "Atlas.Pilot"), 0.07074);
	assert_near(share_of(policy, "Atlas.Prod"), 0.28296);
	assert_near(share_of(policy, NO_GROUP), 0.6463);
	assert_true(policy_find(policy, "Atlas")->own_share == 0);
}

static void fixed_sizes_come_first_and_shrink_to_fit(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from(
		"[Defaults]\nPoolCores=1000\n[Group A]\nQuota=200 cores\n[Group B]\nQuota=600 cores\n"
		"[Group C]\nQuota=50%\n[Group A.x]\nQuota=300 cores\n");

	assert_near(share_of(policy, "A"), 0.2);
	assert_near(share_of(policy, "A.x"), 0.2);
	assert_near(share_of(policy, "C"), 0.1);

	quota_compute_shares(policy, 400);
	assert_near(share_of(policy, "A"), 0.25);
	assert_near(share_of(policy, "B"), 0.75);
	assert_near(share_of(policy, "C"), 0);
}

static void fractions_over_one_are_scaled_down_and_a_missing_quota_is_nothing(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from("[Group A]\nQuota=90%\n[Group B]\nQuota=60%\n[Group C]\n");

	assert_near(share_of(policy, "A"), 0.6);
	assert_near(share_of(policy, "B"), 0.4);
	assert_near(share_of(policy, "C"), 0);
	assert_near(share_of(policy, NO_GROUP), 0);
}

static void F3_contributions_split_the_parent_in_proportion(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from(
		"[Group S]\nQuota=50%\n[Group S.A]\nContribution=48\n[Group S.B]\nContribution=144\n");

	assert_near(share_of(policy, "S.A"), 0.125);
	assert_near(share_of(policy, "S.B"), 0.375);
}

static void the_cap_that_binds_is_the_nearest_one_that_is_reached(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from(
		"[Group A]\nQuota=50%\nAcceptSurplus=no\n[Group A.x]\nQuota=20%\nAcceptSurplus=no\n"
		"[Group A.y]\nQuota=20%\n[Group B]\nQuota=10%\n");
	PoolGrant grants[] = { { .own_demand = 0 },
			       { .own_demand = 0 },
			       { .own_demand = 99 },
			       { .own_demand = 99 },
			       { .own_demand = 99 } };

	pool_divide(policy, 100, grants);
	assert_near(grants[2].cores, 10);
	assert_string_equal(grants[2].capped_by->name, "A.x");
	assert_near(grants[3].cores, 40);
	assert_string_equal(grants[3].capped_by->name, "A");
	assert_near(grants[4].cores, 50);
	assert_null(grants[4].capped_by);
}

static char *random_policy(void)
{
	char names[30][64] = { "" };
	char *text = NULL;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));

	fprintf(file, "[Defaults]\nPoolCores=%zu\n", 1 + random_below(1000));
	for (size_t i = 1; i < COUNT_OF(names); i++) {
		const char *parent = names[random_below(i < 7 ? i : 7)];
		AUTO_FREE char *name = string_format("%s%sg%zu", parent, parent[0] ? "." : "", i);

		TEXT_COPY(names[i], name);
		fprintf(file, "[Group %s]\n", name);
		if (random_below(3) == 0)
			fprintf(file, "Quota=%zu cores\n", random_below(200));
		else if (random_below(5) > 0)
			fprintf(file, "Quota=%.3f\n", random_up_to(0.7));
	}
	fclose(file);
	return text;
}

static void the_pool_is_given_out_exactly_once_and_full_demand_gets_its_quota(void **state)
{
	random_seed(9);
	for (int round = 0; round < 200; round++) {
		AUTO_FREE char *text = random_policy();
		AUTO(policy_unref) Policy *policy = policy_from(text);
		AUTO_FREE PoolGrant *grants = NEW(PoolGrant, policy->group_count);
		double total = 0;

		for (size_t i = 0; i < policy->group_count; i++)
			grants[i].own_demand = 1000;
		pool_divide(policy, 1000, grants);
		for (size_t i = 0; i < policy->group_count; i++) {
			assert_true(policy->groups[i]->own_share >= 0);
			assert_within(grants[i].cores, 1000 * policy->groups[i]->pool_share, 1e-6);
			total += policy->groups[i]->own_share;
		}
		assert_near(total, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(F2_fractions_multiply_down_the_tree),
		cmocka_unit_test(fixed_sizes_come_first_and_shrink_to_fit),
		cmocka_unit_test(fractions_over_one_are_scaled_down_and_a_missing_quota_is_nothing),
		cmocka_unit_test(F3_contributions_split_the_parent_in_proportion),
		cmocka_unit_test(the_cap_that_binds_is_the_nearest_one_that_is_reached),
		cmocka_unit_test(the_pool_is_given_out_exactly_once_and_full_demand_gets_its_quota),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
