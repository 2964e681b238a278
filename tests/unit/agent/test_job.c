#include "agent/job/job.h"
#include "policy/job/hold.h"
#include "tests/unit/support.h"

static void a_view_gets_the_newest_figures_and_leaves_the_billed_record_alone(void **state)
{
	Job job = { .record = sample_record(1, "Atlas", "alice") };
	const KernelUsage usage = { .cpu_ns = SECONDS(7) * NSEC_PER_USEC, .forks = 4 };

	job.record.cpu_usec = SECONDS(5);
	job.saved.clock.admitted_usec = now_usec(CLOCK_MONOTONIC) - SECONDS(1);

	Record shown = job_estimate_record(&job, &usage);
	assert_int_equal(shown.cpu_usec, SECONDS(7));
	assert_int_equal(shown.processes, 5);
	assert_true(shown.wall_usec >= SECONDS(1));
	assert_int_equal(job.record.cpu_usec, SECONDS(5));

	job.record.state = JOB_FINISHED;
	assert_int_equal(job_estimate_record(&job, &usage).cpu_usec, SECONDS(5));
}

/* During an upgrade, the agent and the startd feed are of different releases. */
static void a_hold_keeps_its_keys_and_survives_an_unknown_cause(void **state)
{
	Record job = { .slot = "slot1_2",
		       .scheduler_job = "7.0",
		       .end_reason = END_CPU_LIMIT,
		       .reason = "Held." };
	AUTO_JSON json_t *hold = fields_to_json(hold_fields, &job);
	AUTO_FREE char *text = json_to_text(hold);
	Error error;

	assert_string_equal(
		text,
		"{\"slot\":\"slot1_2\",\"job\":\"7.0\",\"cause\":\"cpu_limit\",\"reason\":\"Held.\"}");
	json_object_set_new(hold, "cause", json_string("idle"));
	assert_int_equal(fields_from_json(hold_fields, hold, &job, &error), 0);
	assert_int_equal(job.end_reason, END_NONE);
}

/* A running job outlives an upgrade. */
static void the_saved_state_keeps_its_stored_keys(void **state)
{
	const Record record = sample_record(1, "Atlas", "alice");
	AUTO_FREE char *text =
		saved_state_encode(&record, &(SavedState){ .requested_runtime_usec = 5 });

	assert_contains(text, "\"memo\":{\"limits.max_runtime_usec\":0,");
	assert_contains(text, "\"wish_usec\":5,");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_view_gets_the_newest_figures_and_leaves_the_billed_record_alone),
		cmocka_unit_test(a_hold_keeps_its_keys_and_survives_an_unknown_cause),
		cmocka_unit_test(the_saved_state_keeps_its_stored_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
