#include "policy/lint.h"
#include "tests/unit/support.h"

static void collect(void *warnings, const char *text)
{
	json_array_append_new(warnings, json_string(text));
}

static int only_atlas_exists(const char *user, const char *group, Error *error)
{
	error_format(error, "No %s", group);
	return text_equal(group, "atlas") ? 0 : -1;
}

static json_t *warnings_for(const char *text)
{
	AUTO(policy_unref) Policy *policy = policy_from(text);
	json_t *warnings = json_array();

	policy_lint(policy, only_atlas_exists, collect, warnings);
	return warnings;
}

static void a_deliberate_policy_gets_no_warning(void **state)
{
	AUTO_JSON json_t *warnings = warnings_for(
		"[Defaults]\nMaxRuntime=1h\nWarnBefore=5min\n"
		"[Group LongJobs]\nQuota=0.1\nMaxRuntime=infinity\nMembers=*\n"
		"[Group Atlas]\nQuota=0.2\nMembers=alice\n[Group Atlas.Short]\nQuota=0\nMaxRuntime=10min\n"
		"[Group CMS]\nQuota=0.7\nMembers=bob\n");

	assert_int_equal(json_array_size(warnings), 0);
}

static void each_doubt_gets_one_warning_with_its_line(void **state)
{
	const char *cases[][2] = {
		{ "Members=*\n[Group A]\nQuota=0.8\n[Group B]\nQuota=0.4",
		  ":3: warning: the quotas within the pool sum to 120%" },
		{ "Members=*\nPoolCores=10\n[Group A]\nQuota=11 cores",
		  "sum to 11 cores, which is over its 10" },
		{ "Members=*\nPoolCores=10\n[Group A]\nQuota=10 cores\n[Group B]\nQuota=1",
		  ":7: warning: the quota of B comes to nothing" },
		{ "Members=*\n[Group A]", ":3: warning: A has no quota" },
		{ "Members=*\n[Group A]\nQuota=0\nAcceptSurplus=no", "gets next to nothing" },
		{ "[Group A]\nQuota=1", ":2: warning: A is open to all." },
		{ "MaxRuntime=1h\n[Group A]\nQuota=1\nMaxRuntime=1d",
		  "open to all and has a looser limit (MaxRuntime=1d, not 1h)" },
		{ "Members=*\n[Group A]\nQuota=1\nMaxCPUTime=1h\n[Group A.b]\nQuota=1\nMaxCPUTime=2h",
		  ":8: warning: A.b loosens the MaxCPUTime=1h of its parent to 2h" },
		{ "[Group A]\nQuota=1\nMembers=alice\n[Group A.b]\nQuota=1\nMembers=*",
		  "A.b loosens the Members=" },
		{ "Members=@atlas @atlsa", ":2: warning: No atlsa." },
		{ "Members=*\n[Group A]\nQuota=1\n[Group A.b]\nQuota=1\nMode=observe",
		  "A.b loosens its parent" },
		{ "MaxRuntime=5min\nWarnBefore=10min",
		  ":3: warning: WarnBefore=10min is not less than MaxRuntime=5min" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = string_format("[Defaults]\n%s", cases[i][0]);
		AUTO_JSON json_t *warnings = warnings_for(text);

		assert_contains(json_string_value(json_array_get(warnings, 0)), cases[i][1]);
		assert_int_equal(json_array_size(warnings), 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_deliberate_policy_gets_no_warning),
		cmocka_unit_test(each_doubt_gets_one_warning_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
