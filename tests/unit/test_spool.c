#include <errno.h>

#include "agent/spool.h"
#include "agent/uplink.h"
#include "policy/memo.h"
#include "tests/unit/support.h"

static Error error;

static sqlite3 *open_spool(const char *name)
{
	sqlite3 *spool = NULL;

	if (spool_open(scratch_path(name), &spool, &error) < 0)
		fail_msg("%s", error.text);
	return spool;
}

static uint64_t unsent(sqlite3 *spool)
{
	uint64_t count = 0;

	assert_int_equal(spool_count_unsent(spool, &count, &error), 0);
	return count;
}

static void send_all(sqlite3 *spool)
{
	__attribute__((cleanup(spool_batch_clear))) SpoolBatch batch = { 0 };

	assert_int_equal(spool_read_unsent(spool, 0, INT32_MAX, &batch, &error), 0);
	assert_int_equal(spool_mark_sent(spool, &batch, &error), 0);
}

static void a_record_that_changes_while_it_is_being_sent_goes_again(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("race.db");
	__attribute__((cleanup(spool_batch_clear))) SpoolBatch batch = { 0 };
	Record records[] = { sample_record(1, "A", "alice"), sample_record(2, "A", "bob") };

	assert_int_equal(spool_write(spool, records, 2, &error), 0);
	assert_int_equal(spool_read_unsent(spool, 0, 10, &batch, &error), 0);
	records[1].wall_usec = 5;
	assert_int_equal(spool_write(spool, &records[1], 1, &error), 0);
	assert_int_equal(spool_mark_sent(spool, &batch, &error), 0);
	assert_int_equal(unsent(spool), 1);
}

static void a_job_that_no_agent_finds_is_lost_with_its_usage(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("lost.db");
	AUTO_FREE Record *finished = NULL;
	Record records[] = { sample_record(1, "A", "alice"), sample_record(2, "A", "bob") };
	size_t count = 0;

	records[1].cpu_usec = 1234;
	assert_int_equal(spool_write(spool, records, 2, &error), 0);
	send_all(spool);
	assert_int_equal(spool_reconcile(spool, records, 1, &error), 0);

	assert_int_equal(spool_read_finished(spool, 0, &finished, &count, &error), 0);
	assert_int_equal(count, 1);
	assert_int_equal(finished[0].id, 2);
	assert_int_equal(finished[0].end_reason, END_LOST);
	assert_int_equal(finished[0].cpu_usec, 1234);
	assert_int_equal(unsent(spool), 2);
}

static void a_damaged_row_of_a_lost_job_is_finished_and_so_gets_checked(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("damaged_row.db");
	__attribute__((cleanup(spool_batch_clear))) SpoolBatch batch = { 0 };
	Record record = sample_record(1, "A", "alice");

	assert_int_equal(spool_write(spool, &record, 1, &error), 0);
	assert_int_equal(database_run(spool, "UPDATE jobs SET record = substr(record, 2)", &error),
			 0);
	assert_int_equal(spool_reconcile(spool, NULL, 0, &error), 0);

	assert_int_equal(spool_read_unsent(spool, 0, 10, &batch, &error), 0);
	assert_int_equal(batch.count, 1);
	assert_true(batch.entries[0].finished);
}

static bool has_finished(sqlite3 *spool, uint64_t id)
{
	AUTO_FREE Record *found = NULL;
	size_t count = 0;

	assert_int_equal(spool_read_finished(spool, id, &found, &count, &error), 0);
	return count == 1;
}

static void old_jobs_are_forgotten_only_once_central_has_them(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("history.db");
	Record records[] = { sample_record(1, "A", "alice"),
			     sample_record(1 + SPOOL_HISTORY, "A", "bob") };
	uint64_t last_id = 0;

	for (size_t i = 0; i < COUNT_OF(records); i++) {
		records[i].state = JOB_FINISHED;
		records[i].end_reason = END_EXITED;
	}
	assert_int_equal(spool_write(spool, records, 2, &error), 0);
	assert_int_equal(spool_mark_sent(spool, &(SpoolBatch){ 0 }, &error), 0);
	assert_true(has_finished(spool, 1));

	send_all(spool);
	assert_false(has_finished(spool, 1));
	assert_int_equal(spool_last_id(spool, &last_id, &error), 0);
	assert_int_equal(last_id, 1 + SPOOL_HISTORY);
}

static void a_newer_or_foreign_file_is_refused(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("newer.db");
	sqlite3 *refused = NULL;

	assert_int_equal(database_run(spool, "PRAGMA user_version = 99", &error), 0);
	assert_int_equal(spool_open(scratch_path("newer.db"), &refused, &error), -EPROTONOSUPPORT);
	assert_contains(error.text, "format version 99");

	assert_int_equal(database_run(spool, "PRAGMA application_id = 1", &error), 0);
	assert_int_equal(spool_open(scratch_path("newer.db"), &refused, &error), -EMEDIUMTYPE);

	write_scratch("text.db",
		      "This is not a database, though it is long enough to have a header.");
	assert_true(spool_open(scratch_path("text.db"), &refused, &error) < 0);
	assert_contains(error.text, "text.db: file is not a database");
}

static void a_memo_comes_back_as_it_was_written(void **state)
{
	Record record = sample_record(7, "A", "alice"), record_again = { 0 };
	Memo memo = { .limits = { .max_runtime_usec = 5, .max_cpu_usec = USEC_INFINITY },
		      .clock = { 1, 2, 3 },
		      .warned = true };
	Memo memo_again = { 0 };

	AUTO_FREE char *text = memo_encode(&record, &memo);
	assert_int_equal(memo_decode(text, &record_again, &memo_again, &error), 0);
	AUTO_FREE char *text_again = memo_encode(&record_again, &memo_again);
	assert_string_equal(text_again, text);
	assert_int_equal(memo_again.limits.max_cpu_usec, USEC_INFINITY);
	assert_int_equal(memo_again.clock.suspended_since_usec, 3);
	assert_true(memo_decode("{\"version\": 2}", &record_again, &memo_again, &error) < 0);
}

static void the_wait_for_central_doubles_up_to_five_minutes(void **state)
{
	assert_int_equal(uplink_backoff_usec(0, 1), 0);
	assert_int_equal(uplink_backoff_usec(1, 1), SECONDS(30));
	assert_int_equal(uplink_backoff_usec(3, 0.5), SECONDS(60));
	assert_int_equal(uplink_backoff_usec(100000, 1), SECONDS(300));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_that_changes_while_it_is_being_sent_goes_again),
		cmocka_unit_test(a_job_that_no_agent_finds_is_lost_with_its_usage),
		cmocka_unit_test(a_damaged_row_of_a_lost_job_is_finished_and_so_gets_checked),
		cmocka_unit_test(old_jobs_are_forgotten_only_once_central_has_them),
		cmocka_unit_test(a_newer_or_foreign_file_is_refused),
		cmocka_unit_test(a_memo_comes_back_as_it_was_written),
		cmocka_unit_test(the_wait_for_central_doubles_up_to_five_minutes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
