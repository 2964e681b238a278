/* Tests the way of reports through the ingest queue, with its real threads. */
#include <errno.h>

#include "central/ingest/queue.h"
#include "tests/unit/central/support.h"

#define REPORTS 8

typedef struct Outcome {
	size_t calls;
	int result;
	uint64_t accepted;
} Outcome;

static void on_done(void *context, int result, const json_t *reply, const Error *error)
{
	Outcome *outcome = context;

	*outcome = (Outcome){ outcome->calls + 1, result, json_count_at(reply, "accepted") };
}

/* Frees the bodies. All but the first two wait at the same time, and so share one batch. */
static void submit_all(char *bodies[REPORTS], Outcome outcomes[REPORTS])
{
	AUTO_FREE char *clock_path = string_copy(scratch_path(POOL_CLOCK_FILE));
	AUTO_FREE char *policy_path = string_copy(scratch_path("policy.conf"));
	AUTO_FREE char *copy_path = string_copy(scratch_path(LAST_GOOD_FILE));
	PoolClock clock;
	Executor writer = { true, .sql = fixture.sql, .clock = &clock,
			    .policy.paths = { policy_path, copy_path } };
	IngestQueue queue;
	sd_event *loop;

	policy_follow_first(&writer.policy);
	assert_true(sd_event_new(&loop) >= 0);
	assert_int_equal(worker_start(loop, "writing", &writer.worker, &fixture.error), 0);
	assert_int_equal(pool_clock_open(&clock, clock_path, writer.sql, &fixture.error), 0);
	assert_int_equal(ingest_queue_start(&queue, loop, &writer, &fixture.error), 0);

	for (size_t i = 0; i < REPORTS; i++)
		ingest_queue_submit(&queue, bodies[i], strlen(bodies[i]), &fixture.peer, on_done,
				    &outcomes[i]);
	ingest_queue_drain(&queue);

	for (size_t i = 0; i < REPORTS; i++) {
		assert_int_equal(outcomes[i].calls, 1);
		free(bodies[i]);
	}
	policy_unref(writer.policy.policy);
	sd_event_unref(loop);
}

/* `extra` is more text for the array of records. */
static char *body_with(const Record *record, const char *extra)
{
	AUTO_JSON json_t *object = record_to_json(record);
	AUTO_FREE char *text = json_to_text(object);

	return string_format("{\"records\": [%s%s]}", text, extra);
}

static void a_report_that_the_database_refuses_fails_alone(void **state)
{
	Outcome outcomes[REPORTS] = { 0 };
	char *bodies[REPORTS];

	sql_begin(fixture.sql, true);
	sql_do(fixture.sql, "CREATE UNIQUE INDEX unique_ids ON records (id)");
	assert_int_equal(sql_end(fixture.sql, 0, &fixture.error), 0);
	for (size_t i = 0; i < REPORTS; i++) {
		Record record = job_after(i + 1, 10, true);

		if (i == 5)
			record.id = 4;
		bodies[i] = body_with(&record, "");
	}

	submit_all(bodies, outcomes);
	for (size_t i = 0; i < REPORTS; i++)
		assert_int_equal(outcomes[i].result, i == 5 ? -EIO : 0);
	assert_near(total("jobs"), REPORTS - 1);
	assert_near(total("charged_core_seconds"), 10 * (REPORTS - 1));
}

static void bad_syntax_costs_one_report_and_a_bad_value_one_record(void **state)
{
	const struct {
		const char *extra;
		int result;
	} cases[REPORTS] = {
		{ "", 0 },
		{ ",", -EBADMSG },
		{ ", {\"id\": 99999999999999999999999}", 0 },
		{ ", {\"id\": 1, \"id\": 2}", -EBADMSG },
		{ ", {\"user\": \"a\\u0000b\"}", 0 },
		{ ", 99999999999999999999999, }", -EBADMSG },
		{ ", null", 0 },
		{ "", 0 },
	};
	Outcome outcomes[REPORTS] = { 0 };
	char *bodies[REPORTS];

	for (size_t i = 0; i < REPORTS; i++) {
		Record record = job_after(i + 1, 10, true);

		bodies[i] = body_with(&record, cases[i].extra);
	}

	submit_all(bodies, outcomes);
	for (size_t i = 0; i < REPORTS; i++) {
		assert_int_equal(outcomes[i].result, cases[i].result);
		assert_int_equal(outcomes[i].accepted, cases[i].result == 0);
	}
	assert_near(total("jobs"), 5);
	assert_int_equal(json_array_size(json_object_get(ask(PATH_SET_ASIDE, NULL), "rows")), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(a_report_that_the_database_refuses_fails_alone),
		with_fixture(bad_syntax_costs_one_report_and_a_bad_value_one_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
