#include "central/ingest/lost_jobs.h"

#include <sys/param.h>

#include "common/text.h"

/* A boot that ran at the same time as the sender's is another machine, which may only be cut off
 * from the network. So central waits longer before it ends the jobs of that boot. */
#define DUPLICATE_TIMEOUT_USEC USEC_PER_DAY

static bool runs_in(const Attempt *job, const char *boot)
{
	return job->record.state != JOB_FINISHED && text_equal(job->record.boot, boot);
}

static int end_boot_if_silent(Billing *billing, NodeJobs *jobs, const Sender *sender,
			      const char *boot, Error *error)
{
	uint64_t seen_usec = 0;

	sql_each(billing->sql, sql_take_count, &seen_usec,
		 "SELECT max(seen_usec) FROM boots WHERE boot = $1", sql_text(boot));
	int r = sql_wait(billing->sql, error);
	uint64_t silent_usec =
		usec_sub(billing->now_usec, MAX(seen_usec, sender->steady_since_usec));
	if (r < 0 || silent_usec < (seen_usec > sender->booted_usec ? DUPLICATE_TIMEOUT_USEC
								    : REPORT_PAUSE_MAX_USEC))
		return r;

	for (size_t i = 0; i < jobs->count; i++)
		if (runs_in(jobs->attempts[i], boot))
			billing_end_as_lost(billing, jobs, jobs->attempts[i]);
	return 0;
}

static int end_other_boots(Billing *billing, NodeJobs *jobs, const char *current,
			   const Sender *sender, Error *error)
{
	char boot[BOOT_ID_SIZE] = "";
	int r = 0;

	/* The loaded jobs are sorted by boot. */
	for (size_t i = 0; r >= 0 && i < jobs->loaded_count; i++) {
		const Record *record = &jobs->attempts[i]->record;

		if (record->state == JOB_FINISHED || text_equal(record->boot, current) ||
		    text_equal(record->boot, boot))
			continue;
		TEXT_COPY(boot, record->boot);
		r = end_boot_if_silent(billing, jobs, sender, boot, error);
	}
	return r;
}

static bool is_in_report(const Report *report, const Record *record)
{
	for (size_t i = 0; i < report->count; i++)
		if (record_compare_attempts(&report->entries[i]->record, record) == 0)
			return true;
	return false;
}

/* A healthy node reports every running job in each interval. */
static void end_unreported(Billing *billing, NodeJobs *jobs, const Report *report)
{
	const NodeStatus *node = &report->node;
	size_t running = 0;

	for (size_t i = 0; i < jobs->count; i++)
		running += runs_in(jobs->attempts[i], node->boot);
	if (running <= node->jobs || node->trouble[0] || report->spool.partial ||
	    report->record_count == REPORT_RECORDS_MAX)
		return;

	for (Attempt **job = jobs->attempts; job < jobs->attempts + jobs->count; job++)
		if (runs_in(*job, node->boot) &&
		    record_ended_usec(&(*job)->record) + REPORT_PAUSE_MAX_USEC <
			    billing->now_usec &&
		    !is_in_report(report, &(*job)->record))
			billing_end_as_lost(billing, jobs, *job);
}

int lost_jobs_end(Billing *billing, NodeJobs *jobs, const Report *report, const Sender *sender,
		  Error *error)
{
	end_unreported(billing, jobs, report);
	return end_other_boots(billing, jobs, report->node.boot, sender, error);
}
