#include "central/ingest.h"

#include <errno.h>

#include "central/books.h"
#include "central/feed.h"
#include "central/judge.h"
#include "central/nodes.h"
#include "central/records.h"
#include "central/set_aside.h"
#include "common/text.h"

/* What the store has of an entry's attempt. */
typedef struct Finding {
	Roster *roster;
	Attempt *known;                         /* in the roster, or NULL */
	uint64_t expired_attempt, expired_usec; /* how far retention has gone in its boot */
} Finding;

/* The entries that one report has for one node. */
typedef struct Section {
	Books *books;
	Report *report;
	const char *node;
	Entry *const *entries;
	size_t count;
	size_t repeated;
} Section;

static void take_finished(void *context, const SqlRow *row)
{
	Finding *finding = context;
	Record record;

	record_from_row(row, &record);
	finding->known = roster_add(finding->roster, &record);
}

static void take_expired(void *context, const SqlRow *row)
{
	Finding *finding = context;

	finding->expired_attempt = (uint64_t)row->at[0].integer;
	finding->expired_usec = (uint64_t)row->at[1].integer;
}

static bool repeats_attempt(const Section *section, size_t i)
{
	return i > 0 && record_compare_attempts(&section->entries[i - 1]->record,
						&section->entries[i]->record) == 0;
}

/* Most entries are of jobs that were running, and need no query. For the others the marks are read
 * after the record, so that one which retention removes meanwhile is seen in either. */
static int find_attempts(const Section *section, Roster *roster, Finding *findings, Error *error)
{
	Sql *sql = section->books->call->sql;
	bool asked = false;

	for (size_t i = 0; i < section->count; i++) {
		const Record *record = &section->entries[i]->record;

		findings[i] = (Finding){ roster, .known = roster_find(roster, record) };
		if (findings[i].known)
			continue;

		if (!repeats_attempt(section, i))
			records_find(sql, record, take_finished, &findings[i]);
		sql_each(
			sql, take_expired, &findings[i],
			"SELECT attempt, ended_usec FROM expired_marks WHERE node = $1 AND boot = $2",
			sql_text(record->node), sql_text(record->boot));
		asked = true;
	}
	return asked ? sql_wait(sql, error) : 0;
}

static int judge_entry(const Record *record, const Finding *finding, CpuBudget *budget,
		       Error *cause)
{
	if (finding->known)
		return judge_record(record, &finding->known->record, budget, cause);

	if (record->attempt <= finding->expired_attempt &&
	    record_ended_usec(record) <= finding->expired_usec)
		return fail(cause, -EBADMSG,
			    "a replay: this job is in the totals, and its record has expired");
	if (record->state != JOB_FINISHED && finding->roster->count >= ROSTER_JOBS_MAX)
		return fail(cause, -EBADMSG, "its node is over the limit of %d running jobs",
			    ROSTER_JOBS_MAX);
	return judge_record(record, NULL, budget, cause);
}

static void enter_entry(Section *section, const Entry *entry, Finding *finding, CpuBudget *budget)
{
	const Record *record = &entry->record;
	Attempt *known = finding->known;
	Error cause;

	int r = judge_entry(record, finding, budget, &cause);
	if (r > 0)
		finding->known = books_enter(section->books, finding->roster, known, record);
	section->repeated += r == 0;
	if (r >= 0)
		return;

	AUTO_JSON json_t *refused = record_to_json(record);
	report_refuse(section->report, entry->place, refused, &cause);
	/* Whatever it used, the job is over. */
	if (record->state == JOB_FINISHED && known && known->record.state != JOB_FINISHED)
		books_lose(section->books, finding->roster, known);
}

static int enter_section(Section *section, Error *error)
{
	AUTO_FREE Finding *findings = NEW(Finding, section->count);
	const NodeStatus *sender = &section->report->node;
	Sql *sql = section->books->call->sql;
	AUTO_ROSTER Roster roster;
	CpuBudget budget = { 0 };

	int r = roster_load(sql, section->node, &roster, error);
	if (r >= 0)
		r = find_attempts(section, &roster, findings, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < section->count; i++) {
		if (repeats_attempt(section, i))
			findings[i].known = findings[i - 1].known;
		enter_entry(section, section->entries[i], &findings[i], &budget);
	}
	if (text_equal(section->node, sender->name))
		books_lose_others(section->books, &roster, sender->boot);
	roster_save(sql, &roster);
	return 0;
}

/* The entries from `first` on that are of the node. */
static size_t count_of_node(const Report *report, size_t first, const char *node)
{
	size_t end = first;

	while (end < report->count && text_equal(report->entries[end]->record.node, node))
		end++;
	return end - first;
}

/* Returns how many entries said nothing new. */
static int enter_sections(Books *books, Report *report, Error *error)
{
	Section section = { books, .report = report };
	bool sender_is_done = !report->node.name[0];
	int r = 0;

	for (size_t first = 0; r >= 0 && first < report->count; first += section.count) {
		section.node = report->entries[first]->record.node;
		section.entries = report->entries + first;
		section.count = count_of_node(report, first, section.node);
		sender_is_done = sender_is_done || text_equal(section.node, report->node.name);
		r = enter_section(&section, error);
	}
	/* A report without records tells of a new boot too. */
	if (r >= 0 && !sender_is_done)
		r = enter_section(&(Section){ books, report, .node = report->node.name }, error);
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

static int ingest_report(Books *books, Report *report, json_t *reply, Error *error)
{
	const char *sender = report->node.name[0] ? report->node.name : report->peer->label;
	const Call *call = books->call;

	find_releases(call, report, reply_add_array(reply, "releases"));
	int repeated = enter_sections(books, report, error);
	if (repeated < 0)
		return repeated;

	size_t refused = json_array_size(report->refused);
	for (size_t i = 0; i < refused; i++) {
		json_t *refusal = json_array_get(report->refused, i);

		set_aside_add(call, sender, json_count_at(refusal, "index"),
			      json_text_at(refusal, "record"), json_text_at(refusal, "cause"));
		json_object_del(refusal, "record");
	}
	if (report->node.name[0])
		nodes_note_report(call, &report->node, refused);

	json_object_set(reply, "set_aside", report->refused);
	json_object_set_new(reply, "accepted", json_integer((json_int_t)(report->size - refused)));
	json_object_set_new(reply, "repeated", json_integer(repeated));
	return 0;
}

/* This keeps out another central that has the same report. */
static void lock_nodes(Sql *sql, Report *const *reports, size_t count)
{
	AUTO_FREE const char **nodes = NULL;
	size_t node_count = 0;

	for (Report *const *report = reports; report < reports + count; report++) {
		if ((*report)->node.name[0])
			APPEND(nodes, node_count, (*report)->node.name);
		for (size_t i = 0; i < (*report)->count;) {
			const char *node = (*report)->entries[i]->record.node;

			APPEND(nodes, node_count, node);
			i += count_of_node(*report, i, node);
		}
	}
	books_lock_nodes(sql, nodes, node_count);
}

int ingest_reports(const Call *call, Report *const *reports, json_t *const *replies, size_t count,
		   Error *error)
{
	AUTO_BOOKS Books books = { .call = call };
	size_t refused = 0;

	lock_nodes(call->sql, reports, count);
	for (size_t i = 0; i < count; i++) {
		int r = ingest_report(&books, reports[i], replies[i], error);
		if (r < 0)
			return r;
		refused += json_array_size(reports[i]->refused);
	}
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
