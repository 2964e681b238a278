/* Tests how central stores the running jobs. */
#include <errno.h>
#include <stdio.h>

#include "central/ingest/store.h"
#include "central/store/running.h"
#include "tests/unit/central/support.h"

static Attempt random_attempt(void)
{
	static const char *const texts[] = { "", "a", "\"", "0", "caf\xc3\xa9" };
	Attempt attempt = { sample_record(random_below(3), "A", "alice"),
			    random_below(2) ? 0 : random_up_to(1e12) };
	Record *record = &attempt.record;

	TEXT_COPY(record->slot, texts[random_below(COUNT_OF(texts))]);
	memset(record->reason, 'x', random_below(2) * (REASON_SIZE - 1));
	record->nice = random_below(2);
	record->state = (JobState)random_below(JOB_STATE_COUNT);
	record->observed = (EndReason)random_below(END_REASON_COUNT);
	record->charge_factor = random_below(2) ? 1 : random_up_to(3);
	record->max_runtime_usec = random_below(2) ? USEC_INFINITY : random_below(70);
	record->cpu_usec = ((UINT64_C(1) << 53) - 1) >> random_below(54);
	return attempt;
}

static void attempts_unpack_as_they_were_packed(void **state)
{
	static Attempt attempts[200], *list[COUNT_OF(attempts)];
	Attempt read = { 0 };

	random_seed(1);
	for (size_t i = 0; i < COUNT_OF(attempts); i++) {
		attempts[i] = random_attempt();
		list[i] = &attempts[i];
	}

	AUTO_FREE char *text = attempts_pack(list, COUNT_OF(list));
	const char *rest = text;
	for (size_t i = 0; i < COUNT_OF(attempts); i++) {
		assert_non_null(rest = attempt_unpack(rest, &read));

		AUTO_JSON json_t *before = record_to_json(&attempts[i].record);
		AUTO_JSON json_t *after = record_to_json(&read.record);
		assert_true(json_equal(before, after));
		assert_within(read.unsettled_core_seconds, attempts[i].unsettled_core_seconds, 0);
	}
	assert_string_equal(rest, "");
}

/* Databases hold this form. To change it takes a new version and a migration. */
static const char packed[] = "0\t\"node1\t\"0123456789abcdef0123456789abcdef\tY?\t1\t\"alice\t\"A\t"
			     "\"\t\"\t\"\t0\t1\t00000000`o3\toooooooooo?\t1\t0\t3\t\"\t01\t0\t0\t"
			     "0J9V\t0\t0]4C\t0\t0\t0\t0\t0\t0\t0\t0\t0\t\n";

static void the_packed_form_is_fixed_and_any_damage_is_safe_to_read(void **state)
{
	Attempt attempt = { .record = job_after(1, 10, false) };

	attempt.record.state = JOB_SUSPENDED;
	attempt.record.observed = END_CPU_LIMIT;
	AUTO_FREE char *text = attempts_pack(&(Attempt *){ &attempt }, 1);
	assert_string_equal(text, packed);

	for (size_t i = 0; i < strlen(packed); i++) {
		AUTO_FREE char *cut = strndup(packed, i);
		assert_null(attempt_unpack(cut, &attempt));

		text[i] = 'o';
		attempt_unpack(text, &attempt);
		assert_true(attempt.record.state < JOB_STATE_COUNT);
		text[i] = packed[i];
	}
}

/* The fields after cpu_usec are informative. Here they stand for fields that a release has added.
 */
static void an_older_line_may_lack_every_field_that_is_not_required(void **state)
{
	const char *cpu = strstr(packed, "0]4C\t");
	AUTO_FREE char *older = string_format("%.*s0]4C\t\n", (int)(cpu - packed), packed);
	AUTO_FREE char *too_short = string_format("%.*s\n", (int)(cpu - packed), packed);
	Attempt attempt = { .record.processes = 7 };

	const char *rest = attempt_unpack(older, &attempt);
	assert_non_null(rest);
	assert_string_equal(rest, "");
	assert_int_equal(attempt.record.cpu_usec, 5 * USEC_PER_SEC);
	assert_int_equal(attempt.record.processes, 0);
	assert_null(attempt_unpack(too_short, &attempt));
}

static void the_numbers_of_states_and_end_reasons_are_fixed(void **state)
{
	const JobState states[] = { JOB_RUNNING, JOB_SUSPENDED, JOB_STOPPING, JOB_FINISHED,
				    JOB_STATE_COUNT };
	const EndReason reasons[] = {
		END_NONE,   END_EXITED,  END_RUNTIME_LIMIT, END_CPU_LIMIT,
		END_KILLED, END_REFUSED, END_LOST,          END_REASON_COUNT
	};

	for (size_t i = 0; i < COUNT_OF(states); i++)
		assert_int_equal(states[i], i);
	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		assert_int_equal(reasons[i], i);
}

static double of_alice(const char *key)
{
	return json_number_at(row_with(ask(PATH_STANDINGS, NULL), "users", "user", "alice"), key);
}

static void report_three_jobs(uint64_t seconds)
{
	json_t *records = json_array();

	for (uint64_t id = 1; id <= 3; id++) {
		Record record = job_after(id, seconds, false);
		json_array_append_new(records, record_to_json(&record));
	}
	assert_near(json_number_at(report(records), "accepted"), 3);
}

static void damage_the_last_job(void)
{
	sql_begin(fixture.sql, true);
	sql_do(fixture.sql, "UPDATE running SET jobs = substr(jobs, 1, length(jobs) - 2)");
	assert_int_equal(sql_end(fixture.sql, 0, &fixture.error), 0);
	assert_contains(refusal(-EUCLEAN, PATH_USAGE, NULL), "cgquota nodes --forget node1");
}

static void expect_jobs(double count, double core_seconds)
{
	assert_near(total("jobs"), count);
	assert_near(total("charged_core_seconds"), core_seconds);
	assert_near(of_alice("decayed_core_seconds"), core_seconds);
}

static void the_next_report_mends_a_damaged_row_and_each_job_counts_once(void **state)
{
	report_three_jobs(10);
	damage_the_last_job();
	report_three_jobs(20);
	expect_jobs(3, 60);
}

static void forgetting_a_node_settles_what_can_be_read_of_its_damaged_row(void **state)
{
	report_three_jobs(10);
	damage_the_last_job();
	ask(PATH_FORGET, json_pack("{ss}", "node", "node1"));
	expect_jobs(2, 20);
	refusal(-ENOENT, PATH_FORGET, json_pack("{ss}", "node", "node1"));

	report_three_jobs(20);
	expect_jobs(3, 60);
}

static void a_batch_may_have_one_node_several_times(void **state)
{
	const Record records[] = { job_after(1, 10, false), job_after(1, 10, false),
				   job_after(1, 20, true), job_after(1, 15, false),
				   job_after(1, 20, true) };
	const double repeated[] = { 0, 1, 0, 1, 1 };
	Report reports[COUNT_OF(records)], *list[COUNT_OF(records)];
	json_t *replies[COUNT_OF(records)];

	for (size_t i = 0; i < COUNT_OF(records); i++) {
		AUTO_JSON json_t *body =
			json_pack("{s[o]}", "records", record_to_json(&records[i]));

		AUTO_FREE char *text = json_to_text(body);

		assert_int_equal(report_parse(text, strlen(text), &fixture.peer, &reports[i],
					      &fixture.error),
				 0);
		list[i] = &reports[i];
		replies[i] = json_object();
	}
	sql_begin(fixture.sql, true);
	int r = reports_store(&(Call){ .sql = fixture.sql, .policy = fixture.policy }, list,
			      replies, COUNT_OF(records), &fixture.error);
	assert_int_equal(sql_end(fixture.sql, r, &fixture.error), 0);

	for (size_t i = 0; i < COUNT_OF(records); i++) {
		assert_near(json_number_at(replies[i], "repeated"), repeated[i]);
		report_clear(&reports[i]);
		json_decref(replies[i]);
	}
	assert_near(total("charged_core_seconds"), 20);
	assert_near(of_alice("decayed_core_seconds"), 20);
}

static void a_charge_is_the_same_whether_its_job_runs_is_lost_or_is_found(void **state)
{
	Record record = job_after(1, 3600, false), lost = record_as_lost(&record);

	use_policy("[Group A]\n");
	fixture.now_usec = USEC_PER_DAY;
	report_one(&record);
	double first_hour = of_alice("decayed_core_seconds");
	assert_within(first_hour, 1826.2, 0.1);

	report_one(&lost);
	assert_near(of_alice("decayed_core_seconds"), first_hour);
	assert_near(of_alice("running_cores"), 0);

	record = job_after(1, 86400, false);
	report_one(&record);
	assert_within(of_alice("decayed_core_seconds"), 62324.4, 0.1);
	assert_near(of_alice("running_cores"), 1);
	assert_near(total("jobs"), 1);
	assert_near(total("charged_core_seconds"), 86400);
	assert_int_equal(json_array_size(json_object_get(ask(PATH_RECORDS, NULL), "records")), 1);
}

static void a_silent_node_holds_no_cores_and_keeps_its_charges(void **state)
{
	Record record = job_after(1, 10, false);
	NodeStatus node = { "node1", .cores = 4 };

	TEXT_COPY(node.boot, record.boot);
	ask(PATH_REPORTS, json_pack("{so s[o]}", "node", fields_to_json(node_status_fields, &node),
				    "records", record_to_json(&record)));
	assert_near(of_alice("running_cores"), 1);
	fixture.now_usec += 3 * USEC_PER_MINUTE;
	assert_near(of_alice("running_cores"), 0);
	assert_near(of_alice("decayed_core_seconds"), 10);

	ask(PATH_FORGET, json_pack("{ss}", "node", "node1"));
	assert_non_null(row_with(ask(PATH_RECORDS, NULL), "records", "end_reason", "lost"));
	assert_near(of_alice("decayed_core_seconds"), 10);
}

static void every_node_of_many_is_read_and_reset(void **state)
{
	json_t *records = json_array();

	for (unsigned i = 0; i < 600; i++) {
		Record record = job_after(i, 10, false);

		snprintf(record.node, sizeof(record.node), "n%u", i / 2);
		TEXT_COPY(record.user, i % 2 ? "alice" : "bob");
		json_array_append_new(records, record_to_json(&record));
	}
	report(records);
	assert_near(total("jobs"), 600);

	assert_near(json_number_at(ask(PATH_RESET, json_pack("{ss}", "user", "bob")), "reset"), 1);
	assert_near(json_number_at(row_with(ask(PATH_STANDINGS, NULL), "groups", "name", "A"),
				   "decayed_core_seconds"),
		    3000);
}

static void a_node_has_a_limit_of_running_jobs_and_none_of_finished_ones(void **state)
{
	Record running = job_after(NODE_JOBS_MAX, 0, false);
	AUTO_NODE_JOBS NodeJobs jobs = { "node1", .changed = true };

	for (uint64_t id = 0; id < NODE_JOBS_MAX; id++) {
		Record record = job_after(id, 0, false);
		node_jobs_add(&jobs, &record);
	}
	sql_begin(fixture.sql, true);
	node_jobs_save(fixture.sql, &jobs);
	assert_int_equal(sql_end(fixture.sql, 0, &fixture.error), 0);

	const json_t *reply = report(json_pack("[o]", record_to_json(&running)));
	assert_contains(
		json_text_at(json_array_get(json_object_get(reply, "set_aside"), 0), "cause"),
		"over the limit of 16384 running jobs");
	Record ended = job_after(NODE_JOBS_MAX, 10, true);
	report_one(&ended);
	assert_near(total("jobs"), NODE_JOBS_MAX + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attempts_unpack_as_they_were_packed),
		cmocka_unit_test(the_packed_form_is_fixed_and_any_damage_is_safe_to_read),
		cmocka_unit_test(an_older_line_may_lack_every_field_that_is_not_required),
		cmocka_unit_test(the_numbers_of_states_and_end_reasons_are_fixed),
		with_fixture(the_next_report_mends_a_damaged_row_and_each_job_counts_once),
		with_fixture(forgetting_a_node_settles_what_can_be_read_of_its_damaged_row),
		with_fixture(a_batch_may_have_one_node_several_times),
		with_fixture(a_charge_is_the_same_whether_its_job_runs_is_lost_or_is_found),
		with_fixture(a_silent_node_holds_no_cores_and_keeps_its_charges),
		with_fixture(every_node_of_many_is_read_and_reset),
		with_fixture(a_node_has_a_limit_of_running_jobs_and_none_of_finished_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
