#include "policy/job/reason.h"
#include "tests/unit/support.h"

#define MINUTES(count) ((count)*USEC_PER_MINUTE)

static const Limits one_hour = {
	.max_runtime_usec = MINUTES(60),
	.max_cpu_usec = MINUTES(90),
	.warn_before_usec = MINUTES(5),
	.transfer_grace_usec = MINUTES(10),
};

static void the_warning_comes_once_and_then_the_stop(void **state)
{
	LimitCheck early = limits_check(&one_hour, &(Progress){ .runtime_usec = MINUTES(20) });
	LimitCheck due = limits_check(&one_hour, &(Progress){ .runtime_usec = MINUTES(55) });
	LimitCheck warned = limits_check(
		&one_hour, &(Progress){ .runtime_usec = MINUTES(60) - 1, .warned = true });
	LimitCheck over =
		limits_check(&one_hour, &(Progress){ .runtime_usec = MINUTES(60), .warned = true });

	assert_true(!early.warn && early.recheck_usec == MINUTES(35));
	assert_true(due.warn && due.recheck_usec == MINUTES(5) && due.exceeded == END_NONE);
	assert_true(!warned.warn && warned.recheck_usec == 1 && warned.exceeded == END_NONE);
	assert_int_equal(over.exceeded, END_RUNTIME_LIMIT);
}

static void a_limit_shorter_than_the_notice_gets_no_warning(void **state)
{
	Limits limits = one_hour;

	limits.max_runtime_usec = MINUTES(3);
	assert_false(limits_check(&limits, &(Progress){ .runtime_usec = MINUTES(1) }).warn);
}

static void a_job_without_a_limit_is_never_due(void **state)
{
	Limits limits = one_hour;

	limits.max_runtime_usec = limits.max_cpu_usec = USEC_INFINITY;
	LimitCheck check = limits_check(&limits, &(Progress){ .runtime_usec = DURATION_MAX_USEC });
	assert_true(!check.warn && check.exceeded == END_NONE &&
		    check.recheck_usec == USEC_INFINITY);
}

static void grace_is_for_the_transfer_and_not_for_a_restarted_program(void **state)
{
	Progress late = { .runtime_usec = MINUTES(65),
			  .cpu_usec = MINUTES(91),
			  .transferring = true,
			  .helpers_running = true };

	assert_int_equal(limits_check(&one_hour, &late).exceeded, END_NONE);
	assert_int_equal(limits_check(&one_hour, &late).recheck_usec, MINUTES(5));
	late.cpu_usec = MINUTES(100);
	assert_int_equal(limits_check(&one_hour, &late).exceeded, END_CPU_LIMIT);
	late.transferring = false;
	assert_int_equal(limits_check(&one_hour, &late).exceeded, END_RUNTIME_LIMIT);
	assert_int_equal(limits_check(&one_hour, &(Progress){ .runtime_usec = MINUTES(70),
							      .transferring = true,
							      .helpers_running = true })
				 .exceeded,
			 END_RUNTIME_LIMIT);
	assert_int_equal(limits_check(&one_hour, &(Progress){ .cpu_usec = MINUTES(90) }).exceeded,
			 END_CPU_LIMIT);
}

static void a_transfer_without_user_code_is_never_cut_short(void **state)
{
	Progress slow = { .runtime_usec = MINUTES(600),
			  .cpu_usec = MINUTES(600),
			  .transferring = true };

	assert_int_equal(limits_check(&one_hour, &slow).exceeded, END_NONE);
}

static void L4_the_clock_stands_while_the_job_is_suspended(void **state)
{
	JobClock clock = { .admitted_usec = MINUTES(1000) };

	job_clock_set_suspended(&clock, true, MINUTES(1030));
	assert_int_equal(job_clock_runtime_usec(&clock, MINUTES(1100)), MINUTES(30));
	job_clock_set_suspended(&clock, true, MINUTES(1100));
	job_clock_set_suspended(&clock, false, MINUTES(1150));
	assert_int_equal(job_clock_runtime_usec(&clock, MINUTES(1170)), MINUTES(50));
	assert_int_equal(job_clock_suspended_usec(&clock, MINUTES(1170)), MINUTES(120));
}

static void a_reload_never_tightens(void **state)
{
	Limits reloaded = { .max_runtime_usec = MINUTES(1),
			    .max_cpu_usec = USEC_INFINITY,
			    .observe = true };
	Limits kept = limits_loosest(&one_hour, &reloaded);

	assert_int_equal(kept.max_runtime_usec, MINUTES(60));
	assert_int_equal(kept.max_cpu_usec, USEC_INFINITY);
	assert_int_equal(kept.transfer_grace_usec, MINUTES(10));
	assert_true(kept.observe);
}

static void the_reason_offers_only_a_group_that_would_take_the_user(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from(
		"[Defaults]\nMaxRuntime=1h\n[Group LongJobs]\nMaxRuntime=1d\nMembers=alice\n");
	Record record = { .user = "alice", .group = NO_GROUP, .slot = "slot1_1" };
	const SavedState saved = { .limits = one_hour, .requested_runtime_usec = USEC_INFINITY };
	const Progress progress = { .runtime_usec = MINUTES(60) + 2000 };

	AUTO_FREE char *for_member =
		stop_reason(policy, &record, &saved, END_RUNTIME_LIMIT, &progress);
	assert_string_equal(for_member,
			    "Held after 1h: jobs outside a group have a runtime limit of 1h. "
			    "For longer jobs, submit with accounting_group = LongJobs.");
	TEXT_COPY(record.user, "bob");
	AUTO_FREE char *for_other =
		stop_reason(policy, &record, &saved, END_RUNTIME_LIMIT, &progress);
	assert_contains(for_other, "ask the pool's admin");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_warning_comes_once_and_then_the_stop),
		cmocka_unit_test(a_limit_shorter_than_the_notice_gets_no_warning),
		cmocka_unit_test(a_job_without_a_limit_is_never_due),
		cmocka_unit_test(grace_is_for_the_transfer_and_not_for_a_restarted_program),
		cmocka_unit_test(a_transfer_without_user_code_is_never_cut_short),
		cmocka_unit_test(L4_the_clock_stands_while_the_job_is_suspended),
		cmocka_unit_test(a_reload_never_tightens),
		cmocka_unit_test(the_reason_offers_only_a_group_that_would_take_the_user),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
