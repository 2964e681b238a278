#include <errno.h>
#include <sys/stat.h>

#include "agent/spool/prune.h"
#include "agent/spool/salvage.h"
#include "agent/spool/spool.h"
#include "agent/spool/uplink.h"
#include "policy/job/saved_state.h"
#include "tests/unit/support.h"

static Error error;

static sqlite3 *open_spool(const char *name)
{
	sqlite3 *spool = NULL;

	if (spool_open(scratch_path(name), &spool, &error) < 0)
		fail_msg("%s", error.text);
	return spool;
}

static OutboxCounts counts(sqlite3 *spool)
{
	OutboxCounts found;

	assert_int_equal(outbox_count(spool, &found, &error), 0);
	return found;
}

static uint64_t unsent(sqlite3 *spool)
{
	return counts(spool).unsent;
}

static void send_all_as(sqlite3 *spool, uint64_t sequence, uint64_t pool_usec)
{
	while (unsent(spool) > 0) {
		AUTO_BATCH OutboxBatch batch = { 0 };

		assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &batch, &error), 0);
		assert_int_equal(outbox_store_receipt(spool, &batch,
						      &(Receipt){ "b", sequence, pool_usec },
						      &error),
				 0);
	}
}

static void send_all(sqlite3 *spool)
{
	send_all_as(spool, 2, 0);
}

static Record finished_job(uint64_t id)
{
	Record record = sample_record(id, "A", "alice");

	record.state = JOB_FINISHED;
	record.end_reason = END_EXITED;
	return record;
}

static void write_finished(sqlite3 *spool, uint64_t first_id, size_t count)
{
	AUTO_FREE Record *records = NEW(Record, count);

	for (size_t i = 0; i < count; i++)
		records[i] = finished_job(first_id + i);
	assert_int_equal(spool_write(spool, records, count, &error), 0);
}

static void a_record_that_changes_while_it_is_being_sent_goes_again(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("race.db");
	AUTO_BATCH OutboxBatch batch = { 0 };
	Record records[] = { sample_record(1, "A", "alice"), sample_record(2, "A", "bob") };

	assert_int_equal(spool_write(spool, records, 2, &error), 0);
	assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &batch, &error), 0);
	records[1].wall_usec = 5;
	assert_int_equal(spool_write(spool, &records[1], 1, &error), 0);
	assert_int_equal(outbox_store_receipt(spool, &batch, &(Receipt){ "b", 2, 0 }, &error), 0);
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
	AUTO_BATCH OutboxBatch batch = { 0 };
	Record record = sample_record(1, "A", "alice");

	assert_int_equal(spool_write(spool, &record, 1, &error), 0);
	assert_int_equal(database_run(spool, "UPDATE jobs SET record = substr(record, 2)", &error),
			 0);
	assert_int_equal(spool_reconcile(spool, NULL, 0, &error), 0);

	assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &batch, &error), 0);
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

static void prune(sqlite3 *spool, uint64_t pool_usec, int64_t size_max)
{
	int r;

	while ((r = spool_prune(spool, pool_usec, size_max, &error)) > 0)
		;
	assert_int_equal(r, 0);
}

static void old_jobs_are_forgotten_only_two_weeks_after_central_has_them(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("history.db");
	uint64_t last_id = 0;

	write_finished(spool, 1, 1);
	write_finished(spool, 1 + SPOOL_HISTORY, 1);
	prune(spool, 100 * USEC_PER_DAY, 0);
	assert_true(has_finished(spool, 1));

	send_all_as(spool, 2, 100 * USEC_PER_DAY);
	prune(spool, 113 * USEC_PER_DAY, SPOOL_SIZE_MAX);
	assert_true(has_finished(spool, 1));
	prune(spool, 115 * USEC_PER_DAY, SPOOL_SIZE_MAX);
	assert_false(has_finished(spool, 1));
	prune(spool, 115 * USEC_PER_DAY, 0);
	assert_int_equal(spool_last_id(spool, &last_id, &error), 0);
	assert_int_equal(last_id, 1 + SPOOL_HISTORY);
}

static off_t size_on_disk(sqlite3 *spool)
{
	struct stat status;

	assert_int_equal(database_run(spool, "PRAGMA wal_checkpoint", &error), 0);
	assert_int_equal(stat(sqlite3_db_filename(spool, "main"), &status), 0);
	return status.st_size;
}

static void a_spool_past_its_size_gives_up_its_oldest_deliveries_and_shrinks(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = NULL;

	assert_int_equal(spool_open_or_salvage(scratch_path("large.db"), &spool, &error), 0);
	write_finished(spool, 2, 6000);
	send_all_as(spool, 2, 0);
	/* The job that started first ends last. */
	write_finished(spool, 1, 1);
	send_all_as(spool, 3, 0);
	assert_true(size_on_disk(spool) > 4 << 20);

	prune(spool, 0, 2 << 20);
	assert_in_range(size_on_disk(spool), 1 << 20, 2 << 20);
	assert_true(has_finished(spool, 1));
	assert_false(has_finished(spool, 2));
}

static void T4_a_rewind_makes_unsent_just_what_came_after_the_receipt(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("rewind.db");
	SpoolStatus status;

	write_finished(spool, 1, 3);
	send_all_as(spool, 5, 0);
	write_finished(spool, 4, 2500);
	send_all_as(spool, 9, 0);
	assert_int_equal(outbox_rewind(spool, 8, &error), 0);
	assert_int_equal(unsent(spool), 2500);
	assert_int_equal(outbox_number_report(spool, &(Sequencer){ 0 }, &status, &error), 0);
	assert_int_equal(status.after, 5);
	assert_string_equal(status.after_boot, "b");
}

static void no_sequence_is_used_twice_and_the_id_stays(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("sequence.db");
	Sequencer first = { 0 }, second = { 0 };
	SpoolStatus before, after;

	assert_int_equal(outbox_number_report(spool, &first, &before, &error), 0);
	assert_int_equal(outbox_number_report(spool, &second, &after, &error), 0);
	assert_true(after.sequence > first.reserved);
	assert_int_equal(strlen(before.id), SPOOL_ID_SIZE - 1);
	assert_string_equal(after.id, before.id);

	second.used = UINT64_C(1) << 40;
	assert_int_equal(outbox_number_report(spool, &second, &after, &error), 0);
	assert_int_equal(after.sequence, (UINT64_C(1) << 40) + 1);
}

static void a_refused_record_is_kept_and_counted_until_it_is_taken_or_written_off(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("refused.db");
	AUTO_BATCH OutboxBatch batch = { 0 };

	write_finished(spool, 1, 3);
	assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &batch, &error), 0);
	batch.entries[0].refusal = string_copy("no");
	batch.entries[1].refusal = string_copy("never");
	assert_int_equal(outbox_store_receipt(spool, &batch, &(Receipt){ "b", 2, 0 }, &error), 0);
	prune(spool, END_OF_TIME_USEC, 0);
	assert_int_equal(counts(spool).unbilled, 2);
	assert_string_equal(counts(spool).refusal.text, "Job 2: never");

	outbox_batch_clear(&batch);
	assert_int_equal(outbox_read(spool, OUTBOX_REFUSED, 0, &batch, &error), 0);
	assert_int_equal(batch.count, 2);
	batch.entries[1].refusal = string_copy("never");
	assert_int_equal(outbox_store_receipt(spool, &batch, &(Receipt){ "b", 3, 0 }, &error), 0);
	assert_int_equal(counts(spool).unbilled, 1);

	assert_int_equal(outbox_write_off(spool, &error), 0);
	assert_int_equal(counts(spool).unbilled, 0);
	assert_true(has_finished(spool, 2));
}

#define NOW_USEC (20000 * USEC_PER_DAY)
#define YEAR_USEC (365 * USEC_PER_DAY)

/* The start that central is told of a job of an hour. It began ten minutes into `boot`, by the
 * node's date at `started_usec`. The present boot began a day ago. */
static double start_as_sent(const char *name, const char *boot, uint64_t started_usec,
			    uint64_t date_usec)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool(name);
	AUTO_BATCH OutboxBatch batch = { 0 };
	TimeSample sample = { USEC_PER_DAY, USEC_PER_DAY + 5000, date_usec, NOW_USEC, true };
	Record record = finished_job(2);

	write_finished(spool, 1, 1);
	send_all_as(spool, 2, NOW_USEC - 9 * USEC_PER_DAY);
	TEXT_COPY(record.boot, boot);
	record.started_usec = started_usec;
	record.wall_usec = USEC_PER_HOUR;
	assert_int_equal(spool_write(spool, &record, 1, &error), 0);
	assert_int_equal(database_run(spool, "UPDATE jobs SET uptime_usec = 600000000", &error), 0);

	assert_int_equal(boot_time_update(spool, "present", &sample, &(BootTime){ 0 }, &error), 0);
	assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &batch, &error), 0);
	const OutboxEntry *entry = batch.entries;
	AUTO_JSON json_t *sent = json_loads(entry->redated ? entry->redated : entry->text, 0, NULL);
	return json_number_at(sent, "started_usec");
}

static void T7_a_job_is_dated_by_its_age_whatever_the_date_was(void **state)
{
	const uint64_t start = NOW_USEC - USEC_PER_DAY + 10 * USEC_PER_MINUTE;

	assert_near(start_as_sent("right.db", "present", start + 7, NOW_USEC), (double)start + 7);
	assert_near(start_as_sent("was.db", "present", start - YEAR_USEC, NOW_USEC), (double)start);
	assert_within(start_as_sent("is.db", "present", start, NOW_USEC + YEAR_USEC), (double)start,
		      1e4);
}

static void T7_a_boot_that_never_reached_central_lies_between_its_neighbours(void **state)
{
	const uint64_t start = NOW_USEC - 3 * USEC_PER_DAY;

	assert_near(start_as_sent("1.db", "earlier", start, NOW_USEC), (double)start);
	assert_near(start_as_sent("5.db", "earlier", start, NOW_USEC - USEC_PER_HOUR),
		    (double)start);
	assert_near(start_as_sent("2.db", "earlier", start, NOW_USEC - YEAR_USEC), (double)start);
	assert_within(start_as_sent("3.db", "earlier", start + YEAR_USEC, NOW_USEC + YEAR_USEC),
		      (double)start, 1e4);
	assert_near(start_as_sent("4.db", "earlier", 1, NOW_USEC),
		    (double)(NOW_USEC - USEC_PER_DAY - USEC_PER_HOUR));
}

static void a_record_goes_again_with_the_start_that_it_had(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("paused.db");
	AUTO_BATCH OutboxBatch before = { 0 }, after = { 0 };
	TimeSample sample = { 0, 0, NOW_USEC, NOW_USEC, true };
	Record record = finished_job(1);
	BootTime time = { 0 };

	write_finished(spool, 1, 1);
	assert_int_equal(boot_time_update(spool, record.boot, &sample, &time, &error), 0);
	assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &before, &error), 0);
	send_all(spool);

	/* The machine was paused for a day, and its uptime with it. */
	sample.pool_usec += USEC_PER_DAY;
	assert_int_equal(boot_time_update(spool, record.boot, &sample, &time, &error), 0);
	assert_int_equal(outbox_rewind(spool, 0, &error), 0);
	assert_int_equal(outbox_read(spool, OUTBOX_UNSENT, 0, &after, &error), 0);
	assert_string_equal(after.entries[0].redated, before.entries[0].redated);
}

static void a_spool_of_version_1_opens_whole_and_sends_its_history_once_more(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *old = NULL, *spool = NULL;
	AUTO_JSON json_t *json = NULL;
	Record record = finished_job(1);
	SpoolStatus status;

	json = record_to_json(&record);
	AUTO_FREE char *text = json_to_text(json);
	AUTO_FREE char *script = string_format(
		"CREATE TABLE jobs (boot TEXT NOT NULL, attempt INTEGER NOT NULL, id INTEGER NOT NULL,"
		" finished INTEGER NOT NULL, sent INTEGER NOT NULL, record TEXT NOT NULL, UNIQUE (boot, attempt));"
		"CREATE INDEX jobs_by_id ON jobs (id); CREATE INDEX unsent_jobs ON jobs (sent) WHERE sent = 0;"
		"INSERT INTO jobs VALUES ('b', 1, 1, 1, 1, '%s'), ('b', 2, 2, 1, 0, '%s');"
		"PRAGMA application_id = 0x63677173; PRAGMA user_version = 1",
		text, text);
	assert_int_equal(sqlite3_open(scratch_path("old.db"), &old), SQLITE_OK);
	assert_int_equal(database_run(old, script, &error), 0);

	assert_int_equal(spool_open_or_salvage(scratch_path("old.db"), &spool, &error), 0);
	assert_true(has_finished(spool, 1) && has_finished(spool, 2));
	assert_int_equal(unsent(spool), 1);
	assert_int_equal(outbox_number_report(spool, &(Sequencer){ 0 }, &status, &error), 0);
	assert_true(status.after > 0 && status.sequence > status.after);
}

static void salvage_keeps_the_latest_copy_of_every_record(void **state)
{
	AUTO(sqlite3_close_v2) sqlite3 *spool = open_spool("damaged.db");
	Record running = sample_record(1, "A", "alice");
	SpoolStatus before, after;

	assert_int_equal(outbox_number_report(spool, &(Sequencer){ 0 }, &before, &error), 0);
	assert_int_equal(spool_write(spool, &running, 1, &error), 0);
	write_finished(spool, 1, 3000);
	sqlite3_close_v2(TAKE(spool));
	FILE *file = allocated(fopen(scratch_path("damaged.db"), "r+e"));
	fputs("No longer a header", file);
	fclose(file);

	assert_int_equal(spool_open_or_salvage(scratch_path("damaged.db"), &spool, &error), 0);
	assert_int_equal(unsent(spool), 3000);
	assert_true(has_finished(spool, 1) && has_finished(spool, 3000));
	assert_int_equal(outbox_number_report(spool, &(Sequencer){ 0 }, &after, &error), 0);
	assert_string_equal(after.id, before.id);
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

static void a_saved_state_comes_back_as_it_was_written(void **state)
{
	Record record = sample_record(7, "A", "alice"), record_again = { 0 };
	SavedState saved = { .limits = { .max_runtime_usec = 5, .max_cpu_usec = USEC_INFINITY },
			     .clock = { 1, 2, 3 },
			     .warned = true };
	SavedState saved_again = { 0 };

	AUTO_FREE char *text = saved_state_encode(&record, &saved);
	assert_int_equal(saved_state_decode(text, &record_again, &saved_again, &error), 0);
	AUTO_FREE char *text_again = saved_state_encode(&record_again, &saved_again);
	assert_string_equal(text_again, text);
	assert_int_equal(saved_again.limits.max_cpu_usec, USEC_INFINITY);
	assert_int_equal(saved_again.clock.suspended_since_usec, 3);
	assert_true(saved_state_decode("{\"version\": 2}", &record_again, &saved_again, &error) <
		    0);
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
		cmocka_unit_test(old_jobs_are_forgotten_only_two_weeks_after_central_has_them),
		cmocka_unit_test(a_spool_past_its_size_gives_up_its_oldest_deliveries_and_shrinks),
		cmocka_unit_test(T4_a_rewind_makes_unsent_just_what_came_after_the_receipt),
		cmocka_unit_test(no_sequence_is_used_twice_and_the_id_stays),
		cmocka_unit_test(
			a_refused_record_is_kept_and_counted_until_it_is_taken_or_written_off),
		cmocka_unit_test(T7_a_job_is_dated_by_its_age_whatever_the_date_was),
		cmocka_unit_test(T7_a_boot_that_never_reached_central_lies_between_its_neighbours),
		cmocka_unit_test(a_spool_of_version_1_opens_whole_and_sends_its_history_once_more),
		cmocka_unit_test(a_record_goes_again_with_the_start_that_it_had),
		cmocka_unit_test(salvage_keeps_the_latest_copy_of_every_record),
		cmocka_unit_test(a_newer_or_foreign_file_is_refused),
		cmocka_unit_test(a_saved_state_comes_back_as_it_was_written),
		cmocka_unit_test(the_wait_for_central_doubles_up_to_five_minutes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
