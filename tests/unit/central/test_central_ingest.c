/* Tests how central checks and bills records. */
#include <errno.h>

#include "tests/unit/central/support.h"

static double charge_of_a(void)
{
	return json_number_at(row_with(ask(PATH_STANDINGS, NULL), "groups", "name", "A"),
			      "decayed_core_seconds");
}

static const char *cause_at(const json_t *reply, const char *list, size_t index)
{
	return json_text_at(json_array_get(json_object_get(reply, list), index), "cause");
}

static void A2_two_jobs_in_one_slot_and_one_attempt_in_two_boots_are_all_counted(void **state)
{
	Record first = job_after(1, 10, true), second = job_after(2, 4, true);

	TEXT_COPY(first.slot, "slot1@node");
	TEXT_COPY(second.slot, "slot1@node");
	report_one(&first);
	report_one(&second);
	first.boot[0] = 'f';
	report_one(&first);
	assert_near(total("jobs"), 3);
	assert_near(total("cpu_seconds"), 12);
}

static void A3_idle_cores_are_allocated_and_not_used(void **state)
{
	Record record = job_after(1, 3600, true);

	record.cpus = 8;
	record.cpu_usec = 1000;
	report_one(&record);
	assert_near(total("allocated_core_seconds"), 8 * 3600);
	assert_near(total("cpu_seconds"), 0.001);
}

static void A4_any_order_and_any_repeats_give_the_same_totals(void **state)
{
	random_seed(8);
	for (int batch = 0; batch < 40; batch++) {
		json_t *records = json_array();

		for (size_t i = random_below(25); i > 0; i--) {
			uint64_t seconds = 10 * random_below(11);
			Record record = job_after(1 + random_below(20), seconds, seconds == 100);

			if (seconds < 100 && random_below(4) == 0) {
				record.state = JOB_FINISHED;
				record.end_reason = END_LOST;
			}
			json_array_append_new(records, record_to_json(&record));
		}
		assert_int_equal(json_array_size(json_object_get(report(records), "set_aside")), 0);
	}
	for (uint64_t id = 1; id <= 20; id++) {
		Record record = job_after(id, 100, true);
		report_one(&record);
	}

	assert_near(total("jobs"), 20);
	assert_near(total("cpu_seconds"), 1000);
	assert_near(total("charged_core_seconds"), 2000);
	assert_near(charge_of_a(), 2000);
}

static void a_replay_is_counted_as_one_and_an_altered_replay_is_set_aside(void **state)
{
	Record record = job_after(1, 10, true), altered = job_after(1, 20, true);

	report_one(&record);
	const json_t *reply =
		report(json_pack("[oo]", record_to_json(&record), record_to_json(&altered)));
	assert_near(json_number_at(reply, "repeated"), 1);
	assert_contains(cause_at(reply, "set_aside", 0), "already reported as finished");
	assert_near(total("charged_core_seconds"), 10);

	record.cpu_usec += 1000;
	report_one(&record);
	assert_near(total("cpu_seconds"), 5.001);
	assert_near(total("jobs"), 1);
}

static void A6_a_backlog_weighs_what_prompt_reports_would(void **state)
{
	use_policy("[Group A]\n");
	for (uint64_t hour = 1; hour <= 24; hour++) {
		Record record = job_after(1, hour * 3600, hour == 24);

		fixture.now_usec = hour * USEC_PER_HOUR;
		report_one(&record);
	}
	fixture.now_usec = 2 * USEC_PER_DAY;
	double prompt = charge_of_a();
	assert_within(prompt, 86400 * 0.36067, 1);

	Record late = job_after(2, 86400, true);
	report_one(&late);
	assert_within(charge_of_a(), 2 * prompt, 1e-6);
}

static void A7_a_job_of_a_week_counts_from_its_first_report(void **state)
{
	Record record = job_after(1, 30, false);

	report_one(&record);
	assert_near(charge_of_a(), 30);
	record = job_after(1, 7 * 86400, false);
	report_one(&record);
	assert_near(charge_of_a(), 7 * 86400);
}

static void a_charge_that_has_decayed_for_ages_takes_a_new_one(void **state)
{
	Record old = job_after(1, 10, true), fresh = job_after(2, 1, true);

	use_policy("[Defaults]\nHalfLife=1s\n[Group A]\n");
	fixture.now_usec = SECONDS(10);
	report_one(&old);
	fixture.now_usec = fresh.started_usec = 1000 * USEC_PER_DAY;
	report_one(&fresh);
	assert_within(charge_of_a(), 0.72, 0.01);
}

static void two_centrals_whose_clocks_differ_decay_a_charge_once(void **state)
{
	Record record = job_after(1, 1000, true);

	use_policy("[Group A]\n");
	fixture.now_usec = SECONDS(1000);
	report_one(&record);
	double before = charge_of_a();
	for (uint64_t id = 2; id < 200; id++) {
		record = job_after(id, 0, true);
		record.cpu_usec = 1;
		fixture.now_usec = SECONDS(1000) + id % 2 * USEC_PER_MINUTE;
		report_one(&record);
	}
	assert_within(charge_of_a(), before, 1);
}

static void a_job_whose_last_record_is_set_aside_stops_running(void **state)
{
	Record running = job_after(1, 10, false), absurd = job_after(1, 20, true);

	report_one(&running);
	absurd.cpu_usec = USEC_PER_DAY;
	assert_near(json_number_at(report(json_pack("[o]", record_to_json(&absurd))), "accepted"),
		    0);
	assert_non_null(row_with(ask(PATH_RECORDS, NULL), "records", "end_reason", "lost"));
	assert_near(total("cpu_seconds"), 5);
}

static void A8_a_malformed_record_is_set_aside_and_the_rest_go_through(void **state)
{
	const char *faults[][3] = {
		{ "cpu_usec", "-1", "\"cpu_usec\" must be a whole number" },
		{ "wall_usec", "\"5\"", "\"wall_usec\" must be a whole number" },
		{ "wall_usec", "1e15", "over ten years" },
		{ "user", "\"\"", "\"user\" must be a name" },
		{ "state", "\"done\"", "\"state\" must be one of" },
		{ "end_reason", "null", "needs an \"end_reason\"" },
		{ "attempt", "9223372036854775807", "\"attempt\" must be a whole number" },
		{ "group", "\"a\\u0000b\"", "without NUL" },
		{ "cpus", "0", "\"cpus\" must be from 1" },
		{ "node_cores", "100000", "\"node_cores\" must be from 1" },
		{ "charge_factor", "1e300", "\"charge_factor\" is over" },
		{ "cpu_usec", "3600000000",
		  "1h of CPU time in 10s is more than the node's 64 cores" },
	};
	Record good = job_after(1, 10, true), other = job_after(2, 10, true);
	json_t *records = json_array();

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		json_t *record = record_to_json(&other);
		json_object_set_new(
			record, faults[i][0],
			json_loads(faults[i][1], JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL));
		json_array_append_new(records, record);
	}
	json_array_append_new(records, record_to_json(&good));

	const json_t *reply = report(records);
	assert_near(json_number_at(reply, "accepted"), 1);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		assert_contains(cause_at(reply, "set_aside", i), faults[i][2]);
	reply = ask(PATH_SET_ASIDE, NULL);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		assert_contains(cause_at(reply, "rows", i), faults[i][2]);
	assert_near(total("jobs"), 1);
}

/* Ten jobs that each keep both cores of their node busy for an hour. */
static size_t set_aside_of_ten(uint64_t first_id, uint64_t apart_usec)
{
	json_t *records = json_array();

	for (uint64_t i = 0; i < 10; i++) {
		Record record = job_after(first_id + i, 3600, true);

		record.node_cores = 2;
		record.cpu_usec = 2 * USEC_PER_HOUR;
		record.admitted_usec = i * apart_usec;
		json_array_append_new(records, record_to_json(&record));
	}
	return json_array_size(json_object_get(report(records), "set_aside"));
}

static void jobs_that_together_use_more_than_their_node_are_set_aside(void **state)
{
	assert_int_equal(set_aside_of_ten(1, 0), 9);
	/* The same report again brings in no more of them. */
	assert_int_equal(set_aside_of_ten(1, 0), 9);
	/* In turn they fit, even if the wall clock was set back for each. */
	assert_int_equal(set_aside_of_ten(11, USEC_PER_HOUR), 0);
}

static void each_boot_has_its_node_to_itself(void **state)
{
	Record before = job_after(1, 3600, true);

	before.cpu_usec = before.node_cores * USEC_PER_HOUR;
	Record after = before;
	after.boot[0] = 'f';
	after.attempt++;
	report(json_pack("[oo]", record_to_json(&before), record_to_json(&after)));
	assert_near(total("jobs"), 2);
}

static json_t *report_of(const char *name, const char *boot, const Record *record)
{
	NodeStatus node = { .cores = 4 };

	TEXT_COPY(node.name, name);
	TEXT_COPY(node.boot, boot);
	return json_pack("{so so}", "node", fields_to_json(node_status_fields, &node), "records",
			 record ? json_pack("[o]", record_to_json(record)) : json_array());
}

static void a_node_reports_only_as_itself(void **state)
{
	char *names[] = { (char[]){ "n1.pool.org" }, (char[]){ "n2.elsewhere.org" } };
	const Site site = { .nodes = (char[]){ "*.pool.org" },
			    .readers = (char[]){ "" },
			    .admins = (char[]){ "" } };
	Record record = job_after(1, 10, true);

	peer_from_names(&fixture.peer, names, COUNT_OF(names), &site);
	TEXT_COPY(record.node, "n2");
	assert_contains(refusal(-EPERM, PATH_REPORTS, report_of("n2", "b", &record)),
			"not that of the node n2");
	refusal(-EPERM, PATH_REPORTS, report_of("n1.pool", "b", NULL));
	refusal(-EPERM, PATH_REPORTS, report_of("n", "b", NULL));
	assert_contains(cause_at(ask(PATH_REPORTS, report_of("n1", "b", &record)), "set_aside", 0),
			"not that of the node n2");
	assert_near(total("jobs"), 0);

	TEXT_COPY(record.node, "N1.pool.org");
	report_one(&record);
}

static void jobs_from_before_a_reboot_are_lost_unless_the_node_knows_better(void **state)
{
	Record running = job_after(1, 10, false), ended = job_after(1, 15, true);

	ask(PATH_REPORTS, report_of(running.node, running.boot, &running));
	assert_non_null(row_with(ask(PATH_RECORDS, NULL), "records", "state", "running"));
	ask(PATH_REPORTS, report_of(running.node, "another", NULL));
	fixture.now_usec += 10 * USEC_PER_MINUTE;
	ask(PATH_REPORTS, report_of(running.node, "another", NULL));
	assert_non_null(row_with(ask(PATH_RECORDS, NULL), "records", "end_reason", "lost"));
	assert_near(total("charged_core_seconds"), 10);

	ask(PATH_REPORTS, report_of(running.node, "another", &ended));
	assert_near(total("jobs"), 1);
	assert_near(total("charged_core_seconds"), 15);
	assert_near(charge_of_a(), 15);
}

static const char *state_of(const char *node)
{
	return json_text_at(row_with(ask(PATH_NODES, NULL), "nodes", "name", node), "state");
}

static void silent_nodes_and_other_policies_show(void **state)
{
	json_t *same_policy = report_of("n1", "b", NULL);

	json_object_set(json_object_get(same_policy, "node"), "policy",
			json_object_get(ask(PATH_NODES, NULL), "policy"));
	ask(PATH_REPORTS, same_policy);
	ask(PATH_REPORTS, report_of("n2", "b", NULL));
	assert_string_equal(state_of("n1"), "ok");
	assert_string_equal(state_of("n2"), "other policy");

	use_policy("# The same.\r\n[group a]\r\n[DEFAULTS]\r\nhalflife = Infinity\r\n");
	assert_string_equal(state_of("n1"), "ok");
	use_policy("[Defaults]\nHalfLife=infinity\n[Group A]\nMembers=bob\n");
	assert_string_equal(state_of("n1"), "other policy");
	fixture.now_usec += 3 * USEC_PER_MINUTE;
	assert_string_equal(state_of("n1"), "silent");

	ask(PATH_FORGET, json_pack("{ss}", "node", "n1"));
	assert_string_equal(state_of("n1"), "");
	refusal(-ENOENT, PATH_FORGET, json_pack("{ss}", "node", "n1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(A2_two_jobs_in_one_slot_and_one_attempt_in_two_boots_are_all_counted),
		with_fixture(A3_idle_cores_are_allocated_and_not_used),
		with_fixture(A4_any_order_and_any_repeats_give_the_same_totals),
		with_fixture(a_replay_is_counted_as_one_and_an_altered_replay_is_set_aside),
		with_fixture(A6_a_backlog_weighs_what_prompt_reports_would),
		with_fixture(A7_a_job_of_a_week_counts_from_its_first_report),
		with_fixture(a_charge_that_has_decayed_for_ages_takes_a_new_one),
		with_fixture(two_centrals_whose_clocks_differ_decay_a_charge_once),
		with_fixture(a_job_whose_last_record_is_set_aside_stops_running),
		with_fixture(A8_a_malformed_record_is_set_aside_and_the_rest_go_through),
		with_fixture(jobs_that_together_use_more_than_their_node_are_set_aside),
		with_fixture(each_boot_has_its_node_to_itself),
		with_fixture(a_node_reports_only_as_itself),
		with_fixture(jobs_from_before_a_reboot_are_lost_unless_the_node_knows_better),
		with_fixture(silent_nodes_and_other_policies_show),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
