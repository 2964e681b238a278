#include <math.h>

#include "policy/share/plan.h"
#include "tests/unit/support.h"

enum {
	ROOT,
	A,
	B,
	GROUP_COUNT
};

#define PLAN(text, cores, jobs) make_plan((text), (cores), (jobs), COUNT_OF(jobs))

static PlanGroup groups[GROUP_COUNT] = { { .name = NO_GROUP }, { .name = "A" }, { .name = "B" } };

static void make_plan(const char *policy_text, double cores, PlanJob *jobs, size_t job_count)
{
	AUTO(policy_unref) Policy *policy = policy_from(policy_text);

	plan_make(&(Plan){ cores, false, groups, GROUP_COUNT, jobs, job_count }, policy);
}

static void S1_with_room_for_all_each_job_has_its_own_cores(void **state)
{
	PlanJob jobs[64] = { { B, "bob", .cpus = 1 } };

	for (size_t i = 1; i < COUNT_OF(jobs); i++)
		jobs[i] = (PlanJob){ A, "alice", .cpus = 1 };
	PLAN("[Group A]\nQuota=1%\n[Group B]\nQuota=65%\n", 64, jobs);

	for (size_t i = 0; i < COUNT_OF(jobs); i++)
		assert_near(jobs[i].allotment.cores, 1);
	assert_int_equal(groups[A].allotment.weight, CPU_WEIGHT_MAX);
	assert_int_equal(groups[B].allotment.weight, 159);
}

static void F3_on_a_full_node_groups_split_by_quota_and_users_equally(void **state)
{
	PlanJob jobs[] = { { A, "alice", .cpus = 8 },
			   { A, "bob", .cpus = 2 },
			   { A, "alice", .cpus = 24 },
			   { B, "carol", .cpus = 8 } };

	PLAN("[Group A]\nContribution=1\n[Group B]\nContribution=3\n", 8, jobs);
	assert_near(groups[A].allotment.cores, 2);
	assert_near(groups[B].allotment.cores, 6);
	assert_near(jobs[1].allotment.cores, 1);
	assert_near(jobs[0].allotment.cores, 0.25);
	assert_int_equal(groups[A].allotment.weight, 3333);
}

static const char capped[] = "[Group A]\nQuota=25%\nAcceptSurplus=no\n[Group B]\n";

static void a_cap_grows_to_what_the_scheduler_gave_and_for_nothing_else(void **state)
{
	PlanJob jobs[] = { { A, "alice", .cpus = 6 } };

	PLAN(capped, 16, jobs);
	assert_near(groups[A].allotment.cap_cores, 4);
	assert_near(groups[B].allotment.cap_cores, INFINITY);

	jobs[0].scheduled = true;
	PLAN(capped, 16, jobs);
	assert_near(groups[A].allotment.cap_cores, 6);
	assert_near(jobs[0].allotment.cap_cores, INFINITY);

	jobs[0].outside_quota = true;
	PLAN(capped, 16, jobs);
	assert_near(groups[A].allotment.cap_cores, 4);
}

static void under_a_cap_no_slot_can_use_up_anothers_part(void **state)
{
	PlanJob jobs[] = { { A, "alice", 1, .scheduled = true },
			   { A, "bob", 3, .scheduled = true },
			   { B, "bob", 1, .scheduled = true } };

	PLAN(capped, 32, jobs);
	assert_near(jobs[0].allotment.cap_cores, 2);
	assert_near(jobs[1].allotment.cap_cores, 6);
	assert_near(jobs[2].allotment.cap_cores, INFINITY);
}

static void a_starved_nice_job_keeps_a_trickle_under_one_percent(void **state)
{
	PlanJob jobs[] = { { A, "alice", 2, .nice = true }, { B, "bob", .cpus = 2 } };

	PLAN("[Group A]\nQuota=99%\n[Group B]\n", 2, jobs);
	assert_in_range(groups[A].allotment.weight, 2, CPU_WEIGHT_MAX / 100);
	assert_int_equal(groups[B].allotment.weight, CPU_WEIGHT_MAX);
}

static void a_group_that_left_the_policy_has_no_quota_and_no_cap(void **state)
{
	PlanJob jobs[] = { { A, "alice", .cpus = 2 }, { B, "bob", .cpus = 3 } };

	PLAN("[Group B]\nQuota=1%\n", 4, jobs);
	assert_near(groups[A].allotment.cores, 1);
	assert_near(groups[A].allotment.cap_cores, INFINITY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(S1_with_room_for_all_each_job_has_its_own_cores),
		cmocka_unit_test(F3_on_a_full_node_groups_split_by_quota_and_users_equally),
		cmocka_unit_test(a_cap_grows_to_what_the_scheduler_gave_and_for_nothing_else),
		cmocka_unit_test(under_a_cap_no_slot_can_use_up_anothers_part),
		cmocka_unit_test(a_starved_nice_job_keeps_a_trickle_under_one_percent),
		cmocka_unit_test(a_group_that_left_the_policy_has_no_quota_and_no_cap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
