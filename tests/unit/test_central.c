#include <errno.h>

#include "central/ingest.h"
#include "central/standings.h"
#include "central/usage.h"
#include "tests/unit/support.h"

static const Moment no_decay = { 100 * USEC_PER_DAY, USEC_INFINITY };
static Error error;

static int open_store(void **state)
{
	return store_open(":memory:", (Store **)state, &error);
}

static int close_store(void **state)
{
	store_close(*state);
	return 0;
}

/* Takes `records`, and returns the reply. */
static json_t *report(Store *store, json_t *records, Moment moment)
{
	AUTO_JSON json_t *message = json_pack("{so}", "records", records);
	AUTO_FREE char *text = json_to_text(message);
	json_t *reply = NULL;

	if (ingest_report(store, text, strlen(text), moment, &reply, &error) < 0)
		fail_msg("%s", error.text);
	return reply;
}

static void report_one(Store *store, const Record *record, Moment moment)
{
	AUTO_JSON json_t *reply = report(store, json_pack("[o]", record_to_json(record)), moment);

	assert_near(json_number_at(reply, "accepted"), 1);
}

static double total(Store *store, const char *key, uint64_t since_usec)
{
	AUTO_JSON json_t *view = NULL;

	assert_int_equal(usage_totals(store, "node", since_usec, &view, &error), 0);
	return json_number_at(json_array_get(json_object_get(view, "rows"), 0), key);
}

static double standing_of_a(Store *store, Moment moment)
{
	AUTO(policy_unref) Policy *policy = policy_from("[Group A]\n");
	AUTO_JSON json_t *view = NULL;

	assert_int_equal(standings_view(store, policy, moment, &view, &error), 0);
	return json_number_at(json_array_get(json_object_get(view, "groups"), 1),
			      "decayed_core_seconds");
}

static Record job_after(uint64_t id, uint64_t seconds, bool finished)
{
	Record record = sample_record(id, "A", "alice");

	record.wall_usec = seconds * USEC_PER_SEC;
	record.cpu_usec = record.wall_usec / 2;
	record.state = finished ? JOB_FINISHED : JOB_RUNNING;
	record.end_reason = finished ? END_EXITED : END_NONE;
	return record;
}

static void A4_any_order_and_any_repeats_give_the_same_totals(void **state)
{
	random_seed(8);
	for (int i = 0; i < 500; i++) {
		uint64_t seconds = 10 * random_below(11);
		Record record = job_after(1 + random_below(20), seconds, seconds == 100);
		report_one(*state, &record, no_decay);
	}
	for (uint64_t id = 1; id <= 20; id++) {
		Record record = job_after(id, 100, true);
		report_one(*state, &record, no_decay);
	}

	assert_near(total(*state, "jobs", 0), 20);
	assert_near(total(*state, "cpu_seconds", 0), 1000);
	assert_near(total(*state, "charged_core_seconds", 0), 2000);
	assert_near(standing_of_a(*state, no_decay), 2000);
}

static void the_same_attempt_in_another_boot_is_another_job(void **state)
{
	Record record = job_after(1, 10, true);

	report_one(*state, &record, no_decay);
	record.boot[0] = 'f';
	report_one(*state, &record, no_decay);
	assert_near(total(*state, "jobs", 0), 2);
}

static void a_lost_job_that_is_found_again_is_billed_to_its_end(void **state)
{
	Record lost = job_after(1, 10, true), running = job_after(1, 20, false),
	       ended = job_after(1, 30, true);

	lost.end_reason = END_LOST;
	report_one(*state, &lost, no_decay);
	report_one(*state, &running, no_decay);
	report_one(*state, &lost, no_decay);
	assert_near(total(*state, "charged_core_seconds", 0), 20);
	report_one(*state, &ended, no_decay);
	assert_near(standing_of_a(*state, no_decay), 30);
}

static void A6_a_backlog_weighs_what_prompt_reports_would(void **state)
{
	Moment next_day = { 2 * USEC_PER_DAY, USEC_PER_DAY };

	for (uint64_t hour = 1; hour <= 24; hour++) {
		Record record = job_after(1, hour * 3600, hour == 24);
		report_one(*state, &record, (Moment){ hour * USEC_PER_HOUR, USEC_PER_DAY });
	}
	double prompt = standing_of_a(*state, next_day);
	assert_within(prompt, 86400 * 0.36067, 1);

	Record late = job_after(2, 86400, true);
	report_one(*state, &late, next_day);
	assert_within(standing_of_a(*state, next_day), 2 * prompt, 1e-6);
}

static void A8_a_malformed_record_is_set_aside_and_the_rest_go_through(void **state)
{
	const char *faults[][3] = {
		{ "cpu_usec", "-1", "\"cpu_usec\" must be a whole number" },
		{ "wall_usec", "\"5\"", "\"wall_usec\" must be a whole number" },
		{ "user", "\"\"", "\"user\" must be a name" },
		{ "state", "\"done\"", "\"state\" must be one of" },
		{ "end_reason", "null", "needs an \"end_reason\"" },
		{ "processes", "9223372036854775807", "\"processes\" must be a whole number" },
		{ "group", "\"a\\u0000b\"", "without NUL" },
		{ "cpus", "0", "\"cpus\" must be from 1" },
		{ "charge_factor", "1e300", "\"charge_factor\" is over" },
	};
	Record good = job_after(1, 10, true), other = job_after(2, 10, true);
	json_t *records = json_array();
	AUTO_JSON json_t *shown = NULL;

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		json_t *record = record_to_json(&other);
		json_object_set_new(
			record, faults[i][0],
			json_loads(faults[i][1], JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL));
		json_array_append_new(records, record);
	}
	json_array_append_new(records, record_to_json(&good));
	AUTO_JSON json_t *reply = report(*state, records, no_decay);

	assert_near(json_number_at(reply, "accepted"), 1);
	assert_near(total(*state, "jobs", 0), 1);
	assert_int_equal(usage_set_aside(*state, &shown, &error), 0);
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		assert_contains(json_text_at(json_array_get(json_object_get(reply, "set_aside"), i),
					     "cause"),
				faults[i][2]);
		assert_contains(
			json_text_at(json_array_get(json_object_get(shown, "rows"), i), "cause"),
			faults[i][2]);
	}
}

static void a_job_across_the_start_of_a_period_counts_in_part(void **state)
{
	Record before = job_after(1, 10, true), across = job_after(2, 100, true);

	report_one(*state, &before, no_decay);
	report_one(*state, &across, no_decay);
	assert_near(total(*state, "jobs", SECONDS(75)), 1);
	assert_near(total(*state, "charged_core_seconds", SECONDS(75)), 25);
}

static void the_charges_of_a_dropped_group_stay_with_its_parent(void **state)
{
	Record record = job_after(1, 10, true);

	TEXT_COPY(record.group, "a.dropped");
	report_one(*state, &record, no_decay);
	assert_near(standing_of_a(*state, no_decay), 10);
}

#define with_store(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_store(A4_any_order_and_any_repeats_give_the_same_totals),
		with_store(the_same_attempt_in_another_boot_is_another_job),
		with_store(a_lost_job_that_is_found_again_is_billed_to_its_end),
		with_store(A6_a_backlog_weighs_what_prompt_reports_would),
		with_store(A8_a_malformed_record_is_set_aside_and_the_rest_go_through),
		with_store(a_job_across_the_start_of_a_period_counts_in_part),
		with_store(the_charges_of_a_dropped_group_stay_with_its_parent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
