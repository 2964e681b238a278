#include "condor/negotiator_feed/priorities.h"
#include "tests/unit/support.h"

#define CONSUMERS_MAX 8
#define CLAIMS_MAX 100

typedef struct Scenario {
	Policy *policy;
	double cores;
	Consumer consumers[CONSUMERS_MAX];
	UserStanding charges[CONSUMERS_MAX];
	IdleJobs idle_jobs[CONSUMERS_MAX];
	Claim claims[CLAIMS_MAX];
	size_t consumer_count, claim_count;
	const Consumer *misfit; /* whose jobs match no slot */
} Scenario;

static void scenario_clear(Scenario *scenario)
{
	policy_unref(scenario->policy);
}

#define SCENARIO(name, policy_text, pool_cores)                                                    \
	__attribute__((cleanup(scenario_clear)))                                                   \
	Scenario name = { policy_from(policy_text), .cores = (pool_cores) }

/* It holds one-core claims and has been charged a minute for each. */
static Consumer *join(Scenario *scenario, const char *group, const char *user, size_t held,
		      size_t idle, double factor)
{
	size_t index = scenario->consumer_count++;
	Consumer *consumer = &scenario->consumers[index];

	*consumer = (Consumer){ policy_find(scenario->policy, group), user,
				.held_cores = (double)held, .idle_cores = (double)idle };
	scenario->charges[index] =
		(UserStanding){ consumer->group, user, 60 * (double)held, .factor = factor };
	scenario->idle_jobs[index] = (IdleJobs){ consumer, "", 1, (double)idle };
	for (size_t i = 0; i < held; i++)
		scenario->claims[scenario->claim_count++] =
			(Claim){ consumer, "", .cpus = 1, .job_seconds = 10 * (double)i };
	return consumer;
}

static Fit fits(void *context, const IdleJobs *idle, const Claim *claim, Claim *const *candidates,
		size_t count)
{
	const Scenario *scenario = context;

	return idle->owner == scenario->misfit ? FIT_NONE : FIT_YES;
}

static size_t released(Scenario *scenario)
{
	Consumer *consumers[CONSUMERS_MAX];
	size_t count = 0;

	for (size_t i = 0; i < scenario->consumer_count; i++)
		consumers[i] = &scenario->consumers[i];
	free(targets_assign(scenario->policy, scenario->cores, scenario->charges,
			    scenario->consumer_count, consumers, scenario->consumer_count));
	release_choose(scenario->claims, scenario->claim_count, scenario->idle_jobs,
		       scenario->consumer_count, fits, scenario);
	for (size_t i = 0; i < scenario->claim_count; i++)
		count += scenario->claims[i].release;
	return count;
}

static void F4_an_idle_subgroup_does_not_raise_the_total_of_a_full_group(void **state)
{
	SCENARIO(
		scenario,
		"[Group A]\nQuota=30%\n[Group A.MC]\nQuota=50%\n[Group A.SC]\nQuota=50%\n[Group B]\nQuota=70%\n",
		20);
	Consumer *consumers[] = { join(&scenario, "A.MC", "alice", 6, 0, 1),
				  join(&scenario, "A.SC", "bob", 0, 9, 1),
				  join(&scenario, "B", "carol", 13, 9, 1) };

	/* B has the worse standing by far. */
	scenario.charges[2].charge = 1e6;
	AUTO_FREE size_t *places =
		targets_assign(scenario.policy, 20, scenario.charges, 3, consumers, 3);
	assert_true(consumers[1]->rank < consumers[2]->rank);
	assert_true(places[consumers[2]->group->index] < places[consumers[1]->group->index]);
}

static void F5_a_user_of_four_times_the_priority_gets_four_fifths(void **state)
{
	SCENARIO(scenario, "", 100);

	join(&scenario, NO_GROUP, "alice", 97, 1000, 1);
	join(&scenario, NO_GROUP, "bob", 3, 1000, 0.25);
	assert_int_equal(released(&scenario), 77);
}

static void slots_that_are_already_free_count_towards_the_share(void **state)
{
	SCENARIO(scenario, "", 5);

	join(&scenario, NO_GROUP, "alice", 2, 100, 1);
	join(&scenario, NO_GROUP, "bob", 0, 100, 0.25);
	assert_int_equal(released(&scenario), 1);
}

static void no_more_goes_than_the_waiting_jobs_could_use(void **state)
{
	SCENARIO(scenario, "", 10);

	join(&scenario, NO_GROUP, "alice", 10, 100, 1);
	join(&scenario, NO_GROUP, "bob", 0, 2, 1);
	scenario.misfit = join(&scenario, NO_GROUP, "carol", 0, 100, 1);
	assert_int_equal(released(&scenario), 2);
}

static void nothing_goes_to_a_worse_standing_or_past_a_cap(void **state)
{
	SCENARIO(worse, "", 10);
	SCENARIO(capped, "[Group A]\nQuota=20%\nAcceptSurplus=no\n", 10);

	join(&worse, NO_GROUP, "alice", 10, 100, 1);
	join(&worse, NO_GROUP, "bob", 0, 100, 1);
	worse.charges[1].charge = 601;
	assert_int_equal(released(&worse), 0);

	join(&capped, NO_GROUP, "alice", 10, 100, 1);
	join(&capped, "A", "bob", 0, 100, 1);
	assert_int_equal(released(&capped), 2);
}

static void nice_jobs_give_way_and_never_ask_and_observed_groups_keep_all(void **state)
{
	SCENARIO(nice_holds, "", 4);
	SCENARIO(nice_waits, "", 4);
	SCENARIO(observed, "[Defaults]\nMode=observe\n", 4);

	join(&nice_holds, NO_GROUP, "alice", 4, 9, 0.001)->nice = true;
	join(&nice_holds, NO_GROUP, "bob", 0, 3, 1);
	assert_int_equal(released(&nice_holds), 3);

	join(&nice_waits, NO_GROUP, "alice", 4, 9, 1)->nice = true;
	join(&nice_waits, NO_GROUP, "bob", 0, 9, 1)->nice = true;
	assert_int_equal(released(&nice_waits), 0);

	join(&observed, NO_GROUP, "alice", 4, 9, 1);
	join(&observed, NO_GROUP, "bob", 0, 9, 1);
	assert_int_equal(released(&observed), 0);
}

static void an_order_stands_unless_its_job_proves_long(void **state)
{
	SCENARIO(scenario, "", 4);

	join(&scenario, NO_GROUP, "alice", 4, 9, 1);
	join(&scenario, NO_GROUP, "bob", 0, 9, 1);
	scenario.claims[2].ordered = scenario.claims[3].ordered = true;
	scenario.claims[3].job_seconds = 3600;
	assert_int_equal(released(&scenario), 2);
	assert_true(scenario.claims[0].release && scenario.claims[2].release);
}

static void no_holder_falls_below_its_target_and_no_waiter_passes_it_by_a_slot(void **state)
{
	const char *groups[] = { NO_GROUP, "A", "A.x", "B" },
		   *users[] = { "a", "b", "c", "d", "e" };
	size_t total = 0;

	random_seed(4);
	for (int round = 0; round < 300; round++) {
		SCENARIO(
			scenario,
			"[Group A]\nQuota=40%\n[Group A.x]\nQuota=50%\n[Group B]\nQuota=30%\nAcceptSurplus=no\n",
			(double)random_below(3));
		double before[COUNT_OF(users)];

		for (size_t i = 0; i < COUNT_OF(users); i++) {
			before[i] =
				join(&scenario, groups[random_below(4)], users[i], random_below(20),
				     random_below(2) * random_below(30), 0.1 + random_up_to(3))
					->held_cores;
			scenario.cores += before[i];
		}
		total += released(&scenario);
		for (size_t i = 0; i < COUNT_OF(users); i++) {
			const Consumer *consumer = &scenario.consumers[i];

			if (consumer->held_cores < before[i])
				assert_true(consumer->held_cores >= consumer->target_cores - 0.25);
			if (consumer->held_cores > before[i])
				assert_true(consumer->held_cores < consumer->target_cores + 1);
		}
	}
	assert_true(total > 300);
}

/* The negotiator's split, hour after hour, by the priorities that the feed would give it. */
static void a_factor_of_four_gives_a_quarter_in_the_long_run_too(void **state)
{
	SCENARIO(scenario, "", 1000);
	Consumer *consumers[] = { join(&scenario, NO_GROUP, "alice", 0, 1000, 4),
				  join(&scenario, NO_GROUP, "bob", 0, 1000, 1) };

	for (int hour = 0; hour < 500; hour++) {
		free(targets_assign(scenario.policy, scenario.cores, scenario.charges, 2, consumers,
				    2));
		for (size_t i = 0; i < 2; i++)
			scenario.charges[i].charge =
				scenario.charges[i].charge * decay(USEC_PER_HOUR, USEC_PER_DAY) +
				3600 * consumers[i]->target_cores;
		assert_within(consumers[0]->target_cores, 200, 1);
	}
}

static void more_names_gain_nothing_and_a_borrowed_name_loses_nothing(void **state)
{
	const Consumer alice = { .load = 10, .factor = 1 }, bob = { .load = 0.5, .factor = 0.25 };
	const SubmitterName names[] = { { "fresh@x", &alice },
					{ "bob@x", &bob },
					{ "bob@x", &alice } };
	size_t count;
	AUTO_FREE Priority *priorities = priorities_compute(names, COUNT_OF(names), &count);

	assert_int_equal(count, 2);
	assert_string_equal(priorities[0].submitter, "bob@x");
	assert_within(priorities[0].real * priorities[0].factor, 1 / (1.0 / 125 + 1.0 / 20000),
		      1e-6);
	assert_within(priorities[1].real * priorities[1].factor, 20000, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(F4_an_idle_subgroup_does_not_raise_the_total_of_a_full_group),
		cmocka_unit_test(F5_a_user_of_four_times_the_priority_gets_four_fifths),
		cmocka_unit_test(slots_that_are_already_free_count_towards_the_share),
		cmocka_unit_test(no_more_goes_than_the_waiting_jobs_could_use),
		cmocka_unit_test(nothing_goes_to_a_worse_standing_or_past_a_cap),
		cmocka_unit_test(nice_jobs_give_way_and_never_ask_and_observed_groups_keep_all),
		cmocka_unit_test(an_order_stands_unless_its_job_proves_long),
		cmocka_unit_test(
			no_holder_falls_below_its_target_and_no_waiter_passes_it_by_a_slot),
		cmocka_unit_test(a_factor_of_four_gives_a_quarter_in_the_long_run_too),
		cmocka_unit_test(more_names_gain_nothing_and_a_borrowed_name_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
