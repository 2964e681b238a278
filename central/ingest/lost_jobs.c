#include "central/ingest/lost_jobs.h"

#include <sys/param.h>

#include "common/text.h"

/* For a boot that ran beside the sender's. It is another machine, which may only be cut off. */
#define PATIENCE_FOR_DUPLICATE_USEC USEC_PER_DAY

static bool runs_in(const Attempt *job, const char *boot)
{
	return job->record.state != JOB_FINISHED && text_equal(job->record.boot, boot);
}

static int lose_boot_if_over(Books *books, Roster *roster, const Sender *sender, const char *boot,
			     Error *error)
{
	uint64_t seen_usec = 0;

	sql_each(books->call->sql, sql_take_count, &seen_usec,
		 "SELECT max(seen_usec) FROM boots WHERE boot = $1", sql_text(boot));
	int r = sql_wait(books->call->sql, error);
	uint64_t silent_usec =
		usec_sub(books->call->now_usec, MAX(seen_usec, sender->steady_since_usec));
	if (r < 0 || silent_usec < (seen_usec > sender->booted_usec ? PATIENCE_FOR_DUPLICATE_USEC
								    : REPORT_PAUSE_MAX_USEC))
		return r;

	for (size_t i = 0; i < roster->count; i++)
		if (runs_in(roster->attempts[i], boot))
			books_lose(books, roster, roster->attempts[i]);
	return 0;
}

static int lose_other_boots(Books *books, Roster *roster, const char *present, const Sender *sender,
			    Error *error)
{
	char boot[BOOT_ID_SIZE] = "";
	int r = 0;

	/* Those that were loaded are in the order of their boots. */
	for (size_t i = 0; r >= 0 && i < roster->loaded_count; i++) {
		const Record *record = &roster->attempts[i]->record;

		if (record->state == JOB_FINISHED || text_equal(record->boot, present) ||
		    text_equal(record->boot, boot))
			continue;
		TEXT_COPY(boot, record->boot);
		r = lose_boot_if_over(books, roster, sender, boot, error);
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

/* A node in good health tells of every running job in each interval. */
static void lose_unmentioned(Books *books, Roster *roster, const Report *report)
{
	const NodeStatus *node = &report->node;
	size_t running = 0;

	for (size_t i = 0; i < roster->count; i++)
		running += runs_in(roster->attempts[i], node->boot);
	if (running <= node->jobs || node->trouble[0] || report->spool.partial ||
	    report->size == REPORT_RECORDS_MAX)
		return;

	for (Attempt **job = roster->attempts; job < roster->attempts + roster->count; job++)
		if (runs_in(*job, node->boot) &&
		    record_ended_usec(&(*job)->record) + REPORT_PAUSE_MAX_USEC <
			    books->call->now_usec &&
		    !is_in_report(report, &(*job)->record))
			books_lose(books, roster, *job);
}

int losses_find(Books *books, Roster *roster, const Report *report, const Sender *sender,
		Error *error)
{
	lose_unmentioned(books, roster, report);
	return lose_other_boots(books, roster, report->node.boot, sender, error);
}
