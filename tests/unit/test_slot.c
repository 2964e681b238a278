#include "condor/classad.h"
#include "condor/slot.h"
#include "tests/unit/support.h"

static const char *slot_in(const char *command_line)
{
	static char words[200];
	char *argv[16] = { 0 };
	char *rest = words;

	TEXT_COPY(words, command_line);
	for (size_t i = 0; rest; i++)
		argv[i] = strsep(&rest, " ");
	return slot_name_in_arguments(argv);
}

static void the_slot_is_found_however_the_logs_are_named(void **state)
{
	assert_string_equal(slot_in("starter -f -local-name slot_type_1 -a slot1_2 host"),
			    "slot1_2");
	assert_string_equal(slot_in("starter -f -a 12.0 -slot-name slot3 host"), "slot3");
	assert_string_equal(slot_in("starter -f -a2 -slot-name -a slot4 host"), "slot4");
	assert_null(slot_in("starter -f host"));
}

static int parse(const char *requests, Slot *slot, Error *error)
{
	AUTO_FREE char *text =
		string_format("[\n{\n \"Name\": \"slot1@n\", \"JobId\": \"1.0\", \"JobStart\": 5,\n"
			      " \"RemoteUser\": \"alice@p\", \"Cpus\": 4, %s\n}\n]\n",
			      requests);

	return slot_parse(text, slot, error);
}

static void no_request_in_a_job_ad_can_keep_the_slot_from_being_read(void **state)
{
	const char *requests[] = {
		"\"CgquotaMaxRuntime\": \"\\/Expr(a + 1)\\/\"",
		"\"CgquotaMaxRuntime\": -5",
		"\"CgquotaMaxRuntime\": 1e300",
		"\"CgquotaMaxRuntime\": 99999999999999999999",
		"\"NiceUser\": \"yes\"",
		"\"AccountingGroup\": \"caf\xe9.alice@p\"",
	};
	Error error;

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		__attribute__((cleanup(slot_clear))) Slot slot = { 0 };
		assert_int_equal(parse(requests[i], &slot, &error), 0);
		assert_int_equal(slot.cpus, 4);
		assert_int_equal(slot.wish_usec, USEC_INFINITY);
		assert_false(slot.nice);
	}
}

static void a_slot_without_a_job_is_an_error(void **state)
{
	Error error;
	Slot slot;

	assert_true(slot_parse((char[]){ "\n" }, &slot, &error) < 0);
	assert_contains(error.text, "0 such slots");
	assert_true(slot_parse((char[]){ "[{\"Name\": \"slot1@n\"}]" }, &slot, &error) < 0);
	assert_contains(error.text, "no job in the slot");
}

static void text_cannot_leave_its_classad_string(void **state)
{
	AUTO_FREE char *literal = classad_quote("a\" || true\nSTART = \\");

	assert_string_equal(literal, "\"a' || true?START = /\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_slot_is_found_however_the_logs_are_named),
		cmocka_unit_test(no_request_in_a_job_ad_can_keep_the_slot_from_being_read),
		cmocka_unit_test(a_slot_without_a_job_is_an_error),
		cmocka_unit_test(text_cannot_leave_its_classad_string),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
