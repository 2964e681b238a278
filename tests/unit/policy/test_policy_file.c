#include <stdio.h>
#include <sys/stat.h>

#include "os/file.h"
#include "policy/loader/load.h"
#include "tests/unit/support.h"

static uint64_t runtime_of(const Policy *policy, const char *group)
{
	return group_setting(policy_find(policy, group), KEY_MAX_RUNTIME)->usec;
}

static void the_nearest_setting_wins_but_surplus_is_not_inherited(void **state)
{
	AUTO(policy_unref)
	Policy *policy = policy_from("[Defaults]\nMaxRuntime=1h\n"
				     "[Group A.x.y]\n[Group A.x]\n[Group B]\n"
				     "[Group A]\nMaxRuntime=2h\nAcceptSurplus=no\n");

	assert_int_equal(runtime_of(policy, "A.x.y"), 2 * USEC_PER_HOUR);
	assert_int_equal(runtime_of(policy, "B"), USEC_PER_HOUR);
	assert_int_equal(runtime_of(policy, NO_GROUP), USEC_PER_HOUR);
	assert_false(group_accepts_surplus(policy_find(policy, "A")));
	assert_true(group_accepts_surplus(policy_find(policy, "A.x")));
}

static void an_empty_policy_limits_nothing(void **state)
{
	AUTO(policy_unref) Policy *policy = policy_from("");

	assert_int_equal(policy->group_count, 1);
	assert_int_equal(runtime_of(policy, NO_GROUP), USEC_INFINITY);
}

static void groups_come_in_tree_order_with_their_declared_spelling(void **state)
{
	const char *expected[] = { NO_GROUP, "a", "a.Z", "A-b", "B" };
	AUTO(policy_unref)
	Policy *policy = policy_from("[Group B]\n[Group A-b]\n[Group a]\n[Group a.Z]\n[Group b]\n");

	assert_int_equal(policy->group_count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_string_equal(policy->groups[i]->name, expected[i]);
}

static void a_file_reads_the_same_however_it_was_saved(void **state)
{
	const char *variants[] = {
		"[Group Atlas]\nQuota=25%\nMaxRuntime=90min\nMembers=alice bob",
		"\xef\xbb\xbf[Group Atlas]\r\nQuota=25%\r\nMaxRuntime=90min\r\nMembers=alice bob\r\n",
		"[Group\u00a0Atlas]\nQuota=25\u00a0%\nMaxRuntime=1h\u00a030min\nMembers=alice\u00a0bob\n",
		"# old Mac\r[Group Atlas]\rQuota=25%\rMaxRuntime=90min\rMembers=alice bob\r",
		"\n\n  [ group\tATLAS ]  \n\n\tquota = 25 %\n    MAXRUNTIME =\t1h 30min  \n  members= alice,  bob\n",
		"[Group Atlas] # ours\nQuota=.25 ; a quarter\n;off\nMaxRuntime=01:30:00 # long\nMembers=bob, alice,\n",
		"[Group Atlas]\nQuota=\"0.25\"\nMaxRuntime: '1.5h'\n[Group atlas]\nMembers=\"alice bob\"\n",
	};

	for (size_t i = 0; i < COUNT_OF(variants); i++) {
		AUTO(policy_unref) Policy *policy = policy_from(variants[i]);
		const Group *atlas = policy_find(policy, "Atlas");
		const Members *members = group_setting(atlas, KEY_MEMBERS)->members;

		assert_near(atlas->pool_share, 0.25);
		assert_int_equal(runtime_of(policy, "Atlas"), 90 * USEC_PER_MINUTE);
		assert_int_equal(members_count(members), 2);
		assert_string_equal(members->users[0], "alice");
		assert_string_equal(members->users[1], "bob");
	}
}

static void each_mistake_is_named_with_its_line(void **state)
{
	const char *cases[][2] = {
		{ "[Group Atlas]\r\n\r\nMaxRunTim=1h",
		  ":3: unknown key \"MaxRunTim\" in [Group Atlas]. Did you mean MaxRuntime?" },
		{ "[Defaults]\nMaxRuntime=3600", ":2: MaxRuntime=: \"3600\" needs a unit" },
		{ "[Defaults]\nMaxRuntime=0s", "For none, write infinity" },
		{ "[Group Atlas]\n[Group Atlsa.Prod]",
		  ":2: the parent of [Group Atlsa.Prod] is not declared. Add [Group Atlsa]. Did you mean Atlas?" },
		{ "[Group A]\nQuota=75", "Write 75% or 75 cores" },
		{ "[Group A]\nQuota=150%", "more than the whole" },
		{ "[Group A]\nQuota=0,75", "is not a quota" },
		{ "[Group A]\nQuota=-1", "is not a quota" },
		{ "[Group A]\nQuota=8 cores",
		  ":2: the quota of A is in cores, which needs PoolCores=" },
		{ "[Group A]\nQuota=1\n[Group B]\nContribution=1",
		  ":4: B has Contribution= and A has Quota=" },
		{ "[Group A]\nMembers=alice\nMembers=bob",
		  ":3: Members= is already set on line 2" },
		{ "[Group A]\nMembers=", "has no value" },
		{ "[Group A]\nMembers=,", "names nobody" },
		{ "[Group A]\nMembers=*@cern.ch", "is not a user" },
		{ "[Group A]\nMembers=alice \\\n bob", ":2: Members=: \"\\\" is not a user" },
		{ "[Group A]\nMembers=alice\n bob", ":3: expected Key=value" },
		{ "[Group A]\nAcceptSurplus=maybe", "neither yes nor no" },
		{ "[Group A]\nMode=off", "neither enforce nor observe" },
		{ "[Group A]\nWarnSignal=KILL", "is not SIGTERM" },
		{ "[Group A]\nRunUsers=*", "belongs in [Defaults]" },
		{ "[Defaults]\nQuota=1", "belongs in a [Group NAME] section" },
		{ "MaxRuntime=1h", ":1: \"MaxRuntime\" stands before any section" },
		{ "[Atlas]", "unknown section [Atlas]" },
		{ "[Group]", "the name is missing" },
		{ "[Group A", "stands alone on its line" },
		{ "[Group A] Quota=1", "stands alone on its line" },
		{ "[Group ../x]", "a dot needs a name" },
		{ "[Group a/b]", "only letters" },
		{ "[Group Nice-User]", "marks a nice job" },
		{ "[Group a.b.c.d.e.f.g.h.i]", "limit of 8 levels" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		Error error = policy_error_from(cases[i][0]);
		assert_contains(error.text, "policy.conf:");
		assert_contains(error.text, cases[i][1]);
	}
}

static void a_missing_binary_or_endless_file_is_refused(void **state)
{
	Policy *policy = NULL;
	Error error;

	assert_true(policy_load(scratch_path("absent.conf"), &policy, &error) < 0);
	assert_contains(error.text, "absent.conf: No such file");
	assert_true(policy_load("/proc/self/cmdline", &policy, &error) < 0);
	assert_contains(error.text, "Save it as UTF-8");
	assert_true(policy_load("/dev/zero", &policy, &error) < 0);
	assert_contains(error.text, "over the limit of 16 MiB");
}

static void a_file_is_read_whole_whatever_its_size(void **state)
{
	const int sizes[] = {
		1, BUFSIZ - 1, BUFSIZ, BUFSIZ + 1, 2 * BUFSIZ + 1, TEXT_FILE_SIZE_MAX
	};

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		AUTO_FREE char *written = string_format("%*s", sizes[i], "x"), *text = NULL;
		Error error;

		write_scratch("sized", written);
		assert_int_equal(file_read_text(scratch_path("sized"), &text, &error), 0);
		assert_true(text_equal(text, written));
	}
}

static void drop_ins_override_key_by_key_in_the_order_of_their_names(void **state)
{
	AUTO(policy_unref) Policy *policy = NULL;
	Error error;

	mkdir(scratch_path("site.conf.d"), 0700);
	write_scratch("site.conf", "[Group A]\nQuota=10%\nMaxRuntime=1h\n");
	write_scratch("site.conf.d/20-late.conf", "\n[Group a]\nMaxRuntime=3h\n");
	write_scratch("site.conf.d/10-early.conf", "[Group A]\nMaxRuntime=2h\n[Group A.b]\n");
	write_scratch("site.conf.d/30-backup.conf~", "nonsense");
	assert_int_equal(policy_load(scratch_path("site.conf"), &policy, &error), 0);

	const Setting *runtime = group_setting(policy_find(policy, "A.b"), KEY_MAX_RUNTIME);
	assert_int_equal(runtime->usec, 3 * USEC_PER_HOUR);
	assert_contains(runtime->origin.file, "20-late.conf");
	assert_int_equal(runtime->origin.line, 3);
	assert_near(policy_find(policy, "A")->pool_share, 0.1);
}

/* Chains of eight long names, then one group that lists all the members. */
static char *large_policy(int groups, int members)
{
	char *text = NULL;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));

	for (int i = 1; i < groups; i++) {
		fprintf(file, "[Group experiment%d", i / GROUP_DEPTH_MAX);
		for (int level = i < GROUP_DEPTH_MAX ? 1 : 0; level < i % GROUP_DEPTH_MAX; level++)
			fputs(".a_long_subgroup_name", file);
		fputs("]\n", file);
	}
	fputs("[Group Crowd]\nMembers=", file);
	for (int i = 0; i < members; i++)
		fprintf(file, "user%06d ", i);
	fclose(file);
	return text;
}

static void a_policy_loads_whole_up_to_the_limits_and_is_refused_past_them(void **state)
{
	AUTO_FREE char *largest = large_policy(GROUPS_MAX, MEMBERS_MAX);
	AUTO_FREE char *too_many_groups = large_policy(GROUPS_MAX + 1, 1);
	AUTO_FREE char *too_many_members = large_policy(1, MEMBERS_MAX + 1);
	AUTO(policy_unref) Policy *policy = policy_from(largest);
	const Members *crowd = group_setting(policy_find(policy, "Crowd"), KEY_MEMBERS)->members;

	assert_int_equal(policy->group_count, GROUPS_MAX + 1);
	assert_int_equal(crowd->user_count, MEMBERS_MAX);
	assert_string_equal(crowd->users[MEMBERS_MAX - 1], "user099999");
	assert_contains(policy_error_from(too_many_groups).text, "limit of 10000 groups");
	assert_contains(policy_error_from(too_many_members).text, "limit of 100000 members");
}

static void a_damaged_file_loads_or_is_refused_with_a_line(void **state)
{
	static const char intact[] =
		"[Defaults]\nMaxRuntime=1h\nPoolCores=100\n[Group A]\nQuota=20 cores\n"
		"Members=@a b c@d\n[Group A.b]\nContribution=2\nWarnSignal=USR1\n";

	random_seed(3);
	for (int round = 0; round < 1000; round++) {
		AUTO(policy_unref) Policy *policy = NULL;
		AUTO_FREE char *text = string_copy(intact);
		Error error;

		for (size_t edits = 1 + random_below(3); edits > 0; edits--)
			text[random_below(sizeof(intact) - 1)] =
				intact[random_below(sizeof(intact) - 1)];
		write_scratch("damaged.conf", text);
		if (policy_load(scratch_path("damaged.conf"), &policy, &error) < 0)
			assert_contains(error.text, "damaged.conf:");
		else
			assert_near(policy_root(policy)->pool_share, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_nearest_setting_wins_but_surplus_is_not_inherited),
		cmocka_unit_test(an_empty_policy_limits_nothing),
		cmocka_unit_test(groups_come_in_tree_order_with_their_declared_spelling),
		cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
		cmocka_unit_test(each_mistake_is_named_with_its_line),
		cmocka_unit_test(a_missing_binary_or_endless_file_is_refused),
		cmocka_unit_test(a_file_is_read_whole_whatever_its_size),
		cmocka_unit_test(drop_ins_override_key_by_key_in_the_order_of_their_names),
		cmocka_unit_test(a_policy_loads_whole_up_to_the_limits_and_is_refused_past_them),
		cmocka_unit_test(a_damaged_file_loads_or_is_refused_with_a_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
