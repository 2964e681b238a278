#include "central/ingest/store.h"

#include <errno.h>

#include "central/api/feed.h"
#include "central/ingest/check.h"
#include "central/ingest/lookup.h"
#include "central/ingest/lost_jobs.h"
#include "central/ingest/rename.h"
#include "central/query/nodes.h"
#include "central/query/set_aside.h"
#include "central/store/billing.h"
#include "common/text.h"
#include "protocol/skew.h"

/* The entries that one report has for one node. */
typedef struct Section {
	Books *books;
	Report *report;
	const Sender *sender;
	const char *node;
	size_t first, count; /* among the report's entries */
	size_t repeated;
} Section;

/* A node sends the pool's time, as near as it knows it, so a job's start must not waver with that.
 * An agent of 0.2.0 sends its own date, and no job can have run in the future. */
static void fix_start(Record *record, const Attempt *known, uint64_t now_usec)
{
	bool is_in_future = record_ended_usec(record) > now_usec + DATE_TOLERANCE_USEC;

	if (known && (is_in_future || dates_agree((int64_t)record->started_usec,
						  (int64_t)known->record.started_usec)))
		record->started_usec = known->record.started_usec;
	else if (is_in_future)
		record->started_usec = usec_sub(now_usec, record->wall_usec);
}

static int judge_entry(const Record *record, const Finding *finding, CpuBudget *budget,
		       Error *cause)
{
	if (finding->known)
		return judge_record(record, &finding->known->record, budget, cause);

	if (finding->is_expired)
		return fail(cause, -EALREADY,
			    "a replay: this job is in the totals, and its record has expired");
	if (record->state != JOB_FINISHED && finding->roster->count >= ROSTER_JOBS_MAX)
		return fail(cause, -EBADMSG, "its node is over the limit of %d running jobs",
			    ROSTER_JOBS_MAX);
	return judge_record(record, NULL, budget, cause);
}

static void enter_entry(Section *section, Entry *entry, Finding *finding, CpuBudget *budget)
{
	Record *record = &entry->record;
	Attempt *known = finding->known;
	Error cause;

	fix_start(record, known, section->books->call->now_usec);
	int r = judge_entry(record, finding, budget, &cause);
	if (r > 0)
		finding->known = books_enter(section->books, finding->roster, known, record);
	section->repeated += r == 0;
	if (r >= 0)
		return;

	AUTO_JSON json_t *refused = record_to_json(record);
	report_refuse(section->report, entry->place, refused, &cause, r == -EALREADY);
	/* Whatever it used, the job is over. */
	if (record->state == JOB_FINISHED && known && known->record.state != JOB_FINISHED)
		books_lose(section->books, finding->roster, known);
}

static int enter_section(Section *section, Error *error)
{
	AUTO_FREE Finding *findings = NEW(Finding, section->count);
	Entry *const *entries = section->report->entries;
	Sql *sql = section->books->call->sql;
	AUTO_ROSTER Roster roster;
	CpuBudget budget = { 0 };

	int r = roster_load(sql, section->node, &roster, error);
	if (r >= 0)
		r = lookup_attempts(sql, &roster, section->report, section->first, section->count,
				    findings, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < section->count; i++) {
		if (entry_repeats_attempt(entries + section->first, i))
			findings[i].known = findings[i - 1].known;
		enter_entry(section, entries[section->first + i], &findings[i], &budget);
	}
	if (text_equal(section->node, section->report->node.name))
		r = losses_find(section->books, &roster, section->report, section->sender, error);
	roster_save(sql, &roster);
	return r;
}

/* Returns how many entries said nothing new. */
static int enter_sections(Books *books, Report *report, const Sender *sender, Error *error)
{
	Section section = { books, report, .sender = sender };
	bool sender_is_done = !report->node.name[0];
	int r = 0;

	for (; r >= 0 && section.first < report->count; section.first += section.count) {
		section.node = report->entries[section.first]->record.node;
		section.count = report_count_of_node(report, section.first);
		sender_is_done = sender_is_done || text_equal(section.node, report->node.name);
		r = enter_section(&section, error);
	}
	/* A report without records tells of a new boot too. */
	if (r >= 0 && !sender_is_done)
		r = enter_section(&(Section){ books, report, sender, .node = report->node.name },
				  error);
	return r < 0 ? r : (int)section.repeated;
}

static void find_releases(const Call *call, const Report *report, json_t *releases)
{
	AUTO_JSON json_t *hosts = allocated(json_object());

	for (size_t i = 0; i < report->count; i++) {
		const char *slot = report->entries[i]->record.slot;

		if (slot[0] && !json_object_get(hosts, slot_host(slot))) {
			json_object_set_new_nocheck(hosts, slot_host(slot), json_true());
			feed_find_releases(call, slot, releases);
		}
	}
}

/* Returns how many are news to the admin. */
static size_t store_refusals(const Call *call, const Report *report)
{
	const char *sender = report->node.name[0] ? report->node.name : report->peer->label;
	size_t i, stored = 0;
	json_t *refusal;

	json_array_foreach (report->refused, i, refusal) {
		/* A spool sends its records again by itself, which is no fault. */
		bool is_expected =
			report->spool.retry ||
			(report->spool.id[0] && json_is_true(json_object_get(refusal, "billed")));

		if (!is_expected)
			set_aside_add(call, sender, json_count_at(refusal, "index"),
				      json_text_at(refusal, "record"),
				      json_text_at(refusal, "cause"));
		stored += !is_expected;
		json_object_del(refusal, "record");
	}
	return stored;
}

/* Returns how many records it stored as set aside. */
static int ingest_report(Books *books, Report *report, json_t *reply, Error *error)
{
	const Call *call = books->call;
	AUTO_SENDER Sender sender = { 0 };

	find_releases(call, report, reply_add_array(reply, "releases"));
	int r = report->node.name[0] ? sender_note_report(call, report, &sender, error) : 0;
	if (r >= 0 && report->spool.id[0])
		r = rename_entries(call, report, &sender, error);
	int repeated = r < 0 ? r : enter_sections(books, report, &sender, error);
	if (repeated < 0)
		return repeated;

	size_t set_aside = store_refusals(call, report);
	if (report->node.name[0])
		nodes_note_report(call, &report->node, sender.booted_usec, set_aside);

	const JsonEntry entries[] = {
		{ "set_aside", json_incref(report->refused) },
		{ "accepted",
		  json_integer((json_int_t)(report->size - json_array_size(report->refused))) },
		{ "repeated", json_integer(repeated) },
		{ "received", json_integer((json_int_t)sender.received) },
		{ "now_usec", json_integer((json_int_t)call->now_usec) },
		{ "time_is_settled", json_boolean(call->time_is_settled) },
	};
	json_add_entries(reply, entries, COUNT_OF(entries));
	return (int)set_aside;
}

/* This keeps out another central that has the same report. */
static void lock_nodes(Sql *sql, Report *const *reports, size_t count)
{
	AUTO_FREE const char **nodes = NULL;
	size_t node_count = 0;

	for (Report *const *report = reports; report < reports + count; report++) {
		if ((*report)->node.name[0])
			APPEND(nodes, node_count, (*report)->node.name);
		for (size_t i = 0; i < (*report)->count; i += report_count_of_node(*report, i))
			APPEND(nodes, node_count, (*report)->entries[i]->record.node);
	}
	books_lock_nodes(sql, nodes, node_count);
}

int ingest_reports(const Call *call, Report *const *reports, json_t *const *replies, size_t count,
		   Error *error)
{
	AUTO_BOOKS Books books;
	int refused = 0;

	lock_nodes(call->sql, reports, count);
	int r = books_open(&books, call, error);
	for (size_t i = 0; r >= 0 && i < count; i++) {
		r = ingest_report(&books, reports[i], replies[i], error);
		refused += r;
	}
	if (r < 0)
		return r;

	if (refused > 0)
		set_aside_trim(call);
	books_close(&books);
	return 0;
}

int post_report(const Call *call, json_t *reply, Error *error)
{
	AUTO_REPORT Report report;

	int r = report_read(call->arguments, call->peer, &report, error);
	return r < 0 ? r : ingest_reports(call, &(Report *){ &report }, &reply, 1, error);
}
