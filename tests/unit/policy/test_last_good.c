#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "policy/digest.h"
#include "policy/loader/last_good.h"
#include "tests/unit/support.h"

static PolicyPaths paths;
static Error error;

static void begin_with(const char *text)
{
	static char files[PATH_MAX], copy[PATH_MAX];

	TEXT_COPY(files, scratch_path("policy.conf"));
	TEXT_COPY(copy, scratch_path(LAST_GOOD_FILE));
	paths = (PolicyPaths){ files, copy };
	remove(copy);
	mkdir(scratch_path("policy.conf.d"), 0700);
	remove(scratch_path("policy.conf.d/more.conf"));
	write_scratch("policy.conf", text);
}

static void assert_same(const Policy *a, const Policy *b)
{
	char digests[2][POLICY_DIGEST_SIZE];

	policy_digest(a, digests[0]);
	policy_digest(b, digests[1]);
	assert_string_equal(digests[0], digests[1]);
}

static void T1_the_copy_means_what_the_files_meant(void **state)
{
	static const char *const lines[] = {
		"Members='alice, @physics'\n", "Members=\"*\" # all\n",
		"MaxRuntime = 1h 30min\r\n",   "Mode=Observe\n",
		"ChargeFactor=0.5\n",          "WarnSignal=SIGUSR1\n",
	};

	random_seed(4);
	for (int round = 0; round < 30; round++) {
		AUTO_FREE char *first = string_format(
			"[Defaults]\n%s[Group A.x]\nQuota=25%%\n[Group A]\n%s",
			lines[random_below(COUNT_OF(lines))], lines[random_below(COUNT_OF(lines))]);
		AUTO_FREE char *second =
			string_format("[group a]\n%s", lines[random_below(COUNT_OF(lines))]);

		begin_with(first);
		write_scratch("policy.conf.d/more.conf", second);
		AUTO(policy_unref) Policy *good = policy_load_first(&paths, &error);
		assert_string_equal(error.text, "");

		write_scratch("policy.conf.d/more.conf", "[Defaults]\nMaxRuntme=3d\n");
		AUTO(policy_unref) Policy *kept = policy_load_first(&paths, &error);
		assert_contains(error.text, "more.conf:2: unknown key");
		assert_same(kept, good);
	}
}

static void T1_without_a_copy_the_good_lines_bill_and_nothing_is_enforced(void **state)
{
	begin_with(
		"[Defaults]\nMaxRuntime=1h\n[Group A]\nMaxRuntme=3d\nMode=enforce\nChargeFactor=2\n");
	AUTO(policy_unref) Policy *policy = policy_load_first(&paths, &error);
	const Group *group = policy_find(policy, "A");

	assert_contains(error.text, "policy.conf:4");
	assert_true(policy->is_provisional && group_is_observed(group));
	assert_near(group_setting(group, KEY_CHARGE_FACTOR)->number, 2);
	assert_int_equal(access(paths.copy, F_OK), -1);

	begin_with("[Group Orphan.x]\n");
	AUTO(policy_unref) Policy *empty = policy_load_first(&paths, &error);
	assert_int_equal(empty->group_count, 1);
}

static bool loads(void)
{
	AUTO(policy_unref) Policy *policy = NULL;

	return policy_load_next(&paths, &policy, &error) >= 0;
}

static void T3_a_file_may_be_empty_but_not_become_so(void **state)
{
	begin_with("");
	write_scratch("policy.conf.d/more.conf", "[Group A]\n");
	assert_true(loads() && loads());

	write_scratch("policy.conf.d/more.conf", " \r\n");
	assert_false(loads());
	assert_contains(error.text, "more.conf:1: the file is empty");
	AUTO(policy_unref) Policy *kept = policy_load_first(&paths, &error);
	assert_non_null(policy_find(kept, "A"));

	write_scratch("policy.conf.d/more.conf", "# Nothing for now\n");
	assert_true(loads());
	remove(scratch_path("policy.conf.d/more.conf"));
	assert_true(loads());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(T1_the_copy_means_what_the_files_meant),
		cmocka_unit_test(T1_without_a_copy_the_good_lines_bill_and_nothing_is_enforced),
		cmocka_unit_test(T3_a_file_may_be_empty_but_not_become_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
