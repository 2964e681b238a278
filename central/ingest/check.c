#include "central/ingest/check.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "central/store/records.h"
#include "common/text.h"
#include "protocol/skew.h"

/* A node does not read the clock and the counters at the same instant. Between two full
 * measurements, a running job's CPU time may even be half a minute out of step with its wall time.
 */
#define RECORD_SLACK_USEC (10 * USEC_PER_SEC)
#define REPORT_SLACK_USEC USEC_PER_MINUTE

static void take_finished(void *context, const SqlRow *row)
{
	Lookup *lookup = context;
	Record record;

	record_from_row(row, &record);
	lookup->stored = node_jobs_add(lookup->jobs, &record);
}

/* The row describes the last record that retention has removed of the attempt's boot. */
static void take_expired(void *context, const SqlRow *row)
{
	Lookup *lookup = context;
	const Record *record = lookup->record;

	lookup->is_expired =
		record->attempt <= (uint64_t)row->at[0].integer &&
		(record_ended_usec(record) <= (uint64_t)row->at[1].integer ||
		 record->admitted_usec + record->wall_usec <= (uint64_t)row->at[2].integer);
}

bool check_is_same_attempt(const Lookup *lookups, size_t i)
{
	return i > 0 && record_compare_attempts(lookups[i - 1].record, lookups[i].record) == 0;
}

/* Most records are of jobs that were already running, and need no query. For the others this reads
 * `records` before `expired_marks`, so that it cannot miss a record that retention is removing. */
int check_look_up(Sql *sql, NodeJobs *jobs, const Report *report, size_t first, size_t count,
		  Lookup *lookups, Error *error)
{
	bool has_queried = false;

	for (size_t i = 0; i < count; i++) {
		const Record *record = &report->entries[first + i]->record;

		lookups[i] = (Lookup){ record, jobs, .stored = node_jobs_find(jobs, record) };
		if (lookups[i].stored)
			continue;

		if (!check_is_same_attempt(lookups, i))
			records_find(sql, jobs->node, record, take_finished, &lookups[i]);
		/* A record that was refused earlier is in no total, however old it is by now. */
		if (!report->spool.retry)
			sql_each(sql, take_expired, &lookups[i],
				 "SELECT attempt, ended_usec, ended_uptime_usec FROM expired_marks"
				 " WHERE node = $1 AND boot = $2",
				 sql_text(jobs->node), sql_text(record->boot));
		has_queried = true;
	}

	int r = has_queried ? sql_wait(sql, error) : 0;
	for (size_t i = 0; i < count; i++)
		if (check_is_same_attempt(lookups, i))
			lookups[i].stored = lookups[i - 1].stored;
	return r;
}

bool check_is_newer(const Record *record, const Record *stored)
{
	/* The kernel may count the last CPU time of a job after the job's end was reported. */
	if (record_is_final(stored) && record_is_final(record))
		return record->wall_usec == stored->wall_usec &&
		       record->cpu_usec > stored->cpu_usec;
	if (record_is_final(stored) || record_is_final(record))
		return !record_is_final(stored);
	if (record->wall_usec == stored->wall_usec)
		return record->state == JOB_FINISHED && stored->state != JOB_FINISHED;
	return record->wall_usec > stored->wall_usec;
}

static bool fits_on_cores(double cpu_usec, uint64_t wall_usec, uint64_t cores)
{
	return cpu_usec <= 1.01 * (double)cores * (double)wall_usec;
}

/* This uses only the report and nothing stored. Otherwise a second copy of a report could pass
 * with records that were refused in the first. */
static int add_cpu_time(const Record *record, CpuSum *sum, Error *error)
{
	if (sum->boot && !text_equal(sum->boot, record->boot))
		*sum = (CpuSum){ 0 };

	uint64_t counted = sum->attempt == record->attempt ? sum->attempt_usec : 0;
	uint64_t from = record->admitted_usec;
	CpuSum new_sum = {
		sum->used_usec + (double)usec_sub(record->cpu_usec, counted),
		sum->to_usec > 0 ? MIN(sum->from_usec, from) : from,
		MAX(sum->to_usec, record->admitted_usec + record->wall_usec),
		record->attempt,
		MAX(counted, record->cpu_usec),
		record->boot,
	};

	if (!fits_on_cores((double)record->cpu_usec, record->wall_usec + RECORD_SLACK_USEC,
			   record->node_cores))
		return fail(error, -EBADMSG,
			    "%s of CPU time in %s is more than the node's %" PRIu64 " cores have",
			    duration_format(record->cpu_usec).text,
			    duration_format(record->wall_usec).text, record->node_cores);
	if (!fits_on_cores(new_sum.used_usec,
			   new_sum.to_usec - new_sum.from_usec + REPORT_SLACK_USEC,
			   record->node_cores))
		return fail(
			error, -EBADMSG,
			"together with the other jobs of the report, its CPU time is more than the node's %" PRIu64
			" cores have",
			record->node_cores);

	*sum = new_sum;
	return 0;
}

/* A node sends its estimate of the pool's time, and a job's start must not move with that estimate.
 * An agent of 0.2.0 sends its own date, which may put a job in the future. */
static void correct_start(Record *record, const Record *stored, uint64_t now_usec)
{
	bool is_in_future = record_ended_usec(record) > now_usec + DATE_TOLERANCE_USEC;

	if (stored && (is_in_future ||
		       dates_agree((int64_t)record->started_usec, (int64_t)stored->started_usec)))
		record->started_usec = stored->started_usec;
	else if (is_in_future)
		record->started_usec = usec_sub(now_usec, record->wall_usec);
}

int check_record(Record *record, const Lookup *lookup, CpuSum *sum, uint64_t now_usec, Error *cause)
{
	const Record *stored = lookup->stored ? &lookup->stored->record : NULL;

	correct_start(record, stored, now_usec);
	if (!stored && lookup->is_expired)
		return fail(cause, -EALREADY,
			    "a replay: this job is in the totals, and its record has expired");
	if (!stored && record->state != JOB_FINISHED && lookup->jobs->count >= NODE_JOBS_MAX)
		return fail(cause, -EBADMSG, "its node is over the limit of %d running jobs",
			    NODE_JOBS_MAX);

	int r = add_cpu_time(record, sum, cause);
	if (r < 0)
		return r;

	if (!stored || check_is_newer(record, stored))
		return 1;
	if (record_is_final(record) && record->wall_usec != stored->wall_usec)
		return fail(cause, -EALREADY,
			    "this job was already reported as finished, with another wall time");
	return 0;
}
