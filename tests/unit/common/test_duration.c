#include "tests/unit/support.h"

static uint64_t parsed(const char *text)
{
	uint64_t usec = 0;
	Error error;

	if (duration_parse(text, &usec, &error) < 0)
		fail_msg("%s", error.text);
	return usec;
}

static Error refusal(const char *text)
{
	uint64_t usec;
	Error error = { "" };

	if (duration_parse(text, &usec, &error) >= 0)
		fail_msg("\"%s\" parses", text);
	return error;
}

static void every_spelling_of_ninety_minutes_agrees(void **state)
{
	const char *spellings[] = { "90min", "1h 30min",          "1h30m",
				    "1.5h",  "01:30:00",          "1:30:00",
				    "5400s", "1 Hour 30 MINUTES", "30min 1H" };

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_int_equal(parsed(spellings[i]), SECONDS(5400));
}

static void short_long_and_endless(void **state)
{
	assert_int_equal(parsed("250ms"), 250000);
	assert_int_equal(parsed("72:00:00"), parsed("3d"));
	assert_int_equal(parsed("Infinity"), USEC_INFINITY);
}

static void I5_a_day_as_slurm_and_htcondor_admins_write_it(void **state)
{
	const char *spellings[] = { "1-00:00:00",
				    "1-00:00",
				    "1-0",
				    "0-24:00:00",
				    "00:1440:00",
				    "1+00:00:00",
				    "1+00:00",
				    "24*60*60",
				    "(24 * 3600)",
				    "1 * 86400",
				    "24 * $(HOUR)",
				    "$(DAY)",
				    "( 24 * 60 * $(minute) )" };

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_int_equal(parsed(spellings[i]), USEC_PER_DAY);
	assert_int_equal(parsed("2-03:04:05"), parsed("2d 3h 4min 5s"));
	assert_int_equal(parsed("2-03:04"), parsed("2d 3h 4min"));
	assert_int_equal(parsed("365-3"), parsed("365d 3h"));
	assert_int_equal(parsed("UNLIMITED"), USEC_INFINITY);
	assert_int_equal(parsed("INFINITE"), USEC_INFINITY);

	AUTO(policy_unref) Policy *policy = policy_from("[Defaults]\nMaxRuntime=1-00:00:00\n");
	assert_int_equal(group_setting(policy_root(policy), KEY_MAX_RUNTIME)->usec, USEC_PER_DAY);
}

static void ambiguous_text_is_refused_with_its_cause(void **state)
{
	assert_contains(refusal("3600").text, "needs a unit");
	assert_contains(refusal("1h 30").text, "needs a unit");
	assert_contains(refusal("1,5h").text, "needs a unit");
	assert_contains(refusal("5M").text, "minutes or months");
	assert_contains(refusal("01:30").text, "all three parts");
	assert_contains(refusal("2027-13").text, "DAYS-HH:MM:SS");
	assert_contains(refusal("2027-02-30").text, "DAYS-HH:MM:SS");
	assert_contains(refusal("1+2").text, "DAYS-HH:MM:SS");
	assert_contains(refusal("24 * 60").text, "product of seconds");
	assert_contains(refusal("40000-00:00").text, "over 100 years");
	assert_contains(refusal("101y").text, "over 100 years");

	const char *nonsense[] = { "",       "h",      "-1h",       "1e3s",      "0x10s",
				   "nan",    "1..5h",  "1h;",       "1:2:3:4",   "::",
				   "1-",     "1-2h",   "1--2",      "1-2:",      "1-2:3:4:5",
				   "3600 *", "* 3600", "(2 * 3600", "2 * 3600)", "2h * 3600",
				   "$(WEEK)" };
	for (size_t i = 0; i < COUNT_OF(nonsense); i++)
		refusal(nonsense[i]);
}

static void what_is_printed_reads_back(void **state)
{
	assert_string_equal(duration_format(SECONDS(5400)).text, "1h 30min");
	assert_string_equal(duration_format(0).text, "0s");

	random_seed(1);
	for (int i = 0; i < 2000; i++) {
		uint64_t usec = random_below((size_t)1 << random_below(41)) * USEC_PER_MSEC;
		assert_int_equal(parsed(duration_format(usec).text), usec);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_ninety_minutes_agrees),
		cmocka_unit_test(short_long_and_endless),
		cmocka_unit_test(I5_a_day_as_slurm_and_htcondor_admins_write_it),
		cmocka_unit_test(ambiguous_text_is_refused_with_its_cause),
		cmocka_unit_test(what_is_printed_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
