/* Tests the totals of any period, the pages of records, and retention. */
#include <inttypes.h>
#include <sys/param.h>

#include "central/store/retention.h"
#include "common/map.h"
#include "tests/unit/central/support.h"

#define JOBS 200
#define SPAN_USEC (20 * USEC_PER_DAY)

static Record jobs[JOBS];

/* Often at midnight, where the pieces of a period meet. */
static uint64_t random_time(uint64_t bound_usec)
{
	uint64_t usec = random_below(bound_usec / USEC_PER_SEC) * USEC_PER_SEC;

	return random_below(3) == 0 ? usec - usec % USEC_PER_DAY : usec;
}

static void report_random_jobs(unsigned seed)
{
	json_t *records = json_array();

	random_seed(seed);
	for (size_t i = 0; i < JOBS; i++) {
		jobs[i] =
			job_after(i + 1, random_time(3 * USEC_PER_DAY) / USEC_PER_SEC, i % 10 > 0);
		jobs[i].started_usec = jobs[i].admitted_usec = random_time(SPAN_USEC);
		jobs[i].cpus = 1 + random_below(8);
		jobs[i].node_cores = NODE_CORES_MAX;
		json_array_append_new(records, record_to_json(&jobs[i]));
	}
	assert_near(json_number_at(report(records), "accepted"), JOBS);
}

static void check_against_a_plain_sum(uint64_t since, uint64_t until)
{
	double count = 0, allocated = 0;

	for (const Record *job = jobs; job < jobs + JOBS; job++)
		if (record_ended_usec(job) >= since && job->started_usec < until) {
			count++;
			allocated += (double)job->cpus *
				     usec_to_seconds(MIN(record_ended_usec(job), until) -
						     MAX(job->started_usec, since));
		}
	assert_near(total_in("jobs", since, until), count);
	assert_within(total_in("allocated_core_seconds", since, until), allocated, 1e-3);
}

static void any_period_has_what_a_plain_sum_of_the_records_has(void **state)
{
	report_random_jobs(1);
	for (int i = 0; i < 60; i++) {
		uint64_t since = random_time(SPAN_USEC);
		check_against_a_plain_sum(since, since + 1 + random_time(4 * USEC_PER_DAY));
		check_against_a_plain_sum(since, since + USEC_PER_DAY * (1 + random_below(3)));
	}
}

static void a_job_of_any_length_counts_in_an_hour_at_its_start(void **state)
{
	double count = 0;

	for (uint64_t hours = 10; hours <= 10000; hours *= 10)
		for (uint64_t seconds = 3600 * hours - 1; seconds <= 3600 * hours; seconds++) {
			Record record = job_after((uint64_t)++count, seconds, true);
			report_one(&record);
		}
	Record longest = job_after((uint64_t)++count, JOB_WALL_MAX_USEC / USEC_PER_SEC, true);
	report_one(&longest);

	assert_near(total_in("jobs", 0, 1), count);
	assert_within(total_in("allocated_core_seconds", 1, 1 + USEC_PER_HOUR), 3600 * count, 1e-3);

	const json_t *sums = json_array_get(json_object_get(ask(PATH_SUMMARY, NULL), "rows"), 0);
	assert_near(json_number_at(sums, "jobs"), count);
}

static void sweep(uint64_t keep_usec)
{
	int r;

	while ((r = retention_sweep(fixture.sql, &(Sweep){ fixture.now_usec, 0, keep_usec },
				    &fixture.error)) > 0)
		;
	if (r < 0)
		fail_msg("%s", fixture.error.text);
}

static size_t records_kept(void)
{
	return json_array_size(json_object_get(ask(PATH_RECORDS, NULL), "records"));
}

static void old_records_go_and_their_daily_totals_stay(void **state)
{
	report_random_jobs(2);
	sweep(USEC_INFINITY);
	assert_int_equal(records_kept(), JOBS);
	sweep(5 * USEC_PER_DAY);
	assert_in_range(records_kept(), JOBS / 10 + 1, JOBS / 2);

	for (uint64_t day = 0; day < 23; day++)
		check_against_a_plain_sum(day * USEC_PER_DAY, (day + 1) * USEC_PER_DAY);
	check_against_a_plain_sum(19 * USEC_PER_DAY + 5, 20 * USEC_PER_DAY + 7);
	assert_near(total_in("cpu_seconds", 2 * USEC_PER_DAY + USEC_PER_HOUR, 5 * USEC_PER_DAY - 1),
		    total_in("cpu_seconds", 2 * USEC_PER_DAY, 5 * USEC_PER_DAY));
	assert_true(json_number_at(ask(PATH_SUMMARY, NULL), "complete_since_usec") > 0);
}

static void a_replay_after_retention_is_set_aside_and_a_backlog_is_not(void **state)
{
	report_random_jobs(3);
	sweep(USEC_PER_DAY);
	double before = total("charged_core_seconds");

	json_t *records = json_array();
	for (size_t i = 0; i < JOBS; i++)
		json_array_append_new(records, record_to_json(&jobs[i]));
	const json_t *set_aside = json_object_get(report(records), "set_aside");
	assert_contains(json_text_at(json_array_get(set_aside, 0), "cause"), "a replay");
	assert_near(total("charged_core_seconds"), before);

	Record late = job_after(JOBS + 1, 10, true);
	report_one(&late);
	assert_within(total("charged_core_seconds"), before + 10, 1e-6);
}

static void a_lost_job_outlasts_retention_and_counts_once_when_it_is_found(void **state)
{
	Record running = job_after(1, 10, false), lost = record_as_lost(&running);
	Record found = job_after(1, 3 * 86400, true), newer = job_after(2, 10 * 86400, true);

	report_one(&lost);
	report_one(&newer);
	sweep(USEC_PER_DAY);
	report_one(&found);
	assert_within(total("charged_core_seconds"), 13 * 86400, 1e-6);
}

static void pages_hold_each_record_of_the_period_once(void **state)
{
	AUTO_MAP Map seen = { 0 };
	size_t pages = 0, count = 0;
	uint64_t last_start_usec = 0;

	for (uint64_t batch = 0; batch < 16; batch++) {
		json_t *records = json_array();
		for (uint64_t i = 1; i <= 1000; i++) {
			Record record = job_after(1000 * batch + i, i == 1 ? 9999 : 0, i % 4 == 1);
			record.started_usec = record.id / 7 * USEC_PER_SEC;
			record.node[0] = (char)('z' - batch);
			json_array_append_new(records, record_to_json(&record));
		}
		report(records);
	}

	json_t *arguments = json_pack("{ss}", "since_usec", "1000000");
	while (arguments) {
		const json_t *page = ask(PATH_RECORDS, arguments);
		const json_t *records = json_object_get(page, "records");
		json_int_t next = json_integer_value(json_object_get(page, "next_page_usec"));

		for (size_t i = 0; i < json_array_size(records); i++, count++) {
			AUTO_FREE char *id = string_format(
				"%.0f", json_number_at(json_array_get(records, i), "id"));
			uint64_t start_usec =
				json_count_at(json_array_get(records, i), "started_usec");

			map_add_key(&seen, id);
			assert_true(start_usec >= last_start_usec);
			last_start_usec = start_usec;
		}
		AUTO_FREE char *from = string_format("%lld", next);
		arguments = next ? json_pack("{ss ss}", "since_usec", "1000000", "page_usec", from)
				 : NULL;
		pages++;
	}
	/* Jobs 2 to 6 were over before the period. */
	assert_int_equal(count, 15995);
	assert_int_equal(map_count(&seen), count);
	assert_int_equal(pages, 4);
}

static void a_group_is_one_row_whatever_case_it_was_declared_in(void **state)
{
	Record upper = job_after(1, 10, true), lower = job_after(2, 10, false);

	TEXT_COPY(lower.group, "a");
	report_one(&upper);
	report_one(&lower);
	assert_near(json_number_at(row_with(ask(PATH_USAGE, NULL), "rows", "name", "A"), "jobs"),
		    2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(any_period_has_what_a_plain_sum_of_the_records_has),
		with_fixture(a_job_of_any_length_counts_in_an_hour_at_its_start),
		with_fixture(old_records_go_and_their_daily_totals_stay),
		with_fixture(a_replay_after_retention_is_set_aside_and_a_backlog_is_not),
		with_fixture(a_lost_job_outlasts_retention_and_counts_once_when_it_is_found),
		with_fixture(pages_hold_each_record_of_the_period_once),
		with_fixture(a_group_is_one_row_whatever_case_it_was_declared_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
