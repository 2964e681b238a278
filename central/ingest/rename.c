#include "central/ingest/rename.h"

#include "central/ingest/check.h"
#include "common/text.h"

/* A search for the report's attempts under one former name of the sender. */
typedef struct Search {
	const Call *call;
	Report *report;
	const Sender *sender;
	NodeJobs *former;
	uint64_t is_protected; /* if 0, any node may end the jobs under the former name */
	NodeJobs *current;
	bool *resolved;      /* for each entry of the report: its node is decided */
	size_t first, count; /* the entries to look for */
} Search;

static bool may_change(const Search *search, const Record *record, Error *cause)
{
	const Sender *sender = search->sender;

	for (size_t i = 0; i < sender->former_name_count; i++)
		if (text_equal(sender->former_names[i].node, search->former->node) &&
		    text_equal(sender->former_names[i].boot, record->boot))
			return true;
	return !search->is_protected ||
	       peer_require_node(search->report->peer, search->former->node, cause) >= 0;
}

/* Marking the job as finished removes it from the former name, as node_jobs_save then skips it. */
static void move_running(const Search *search, Attempt *job)
{
	if (!node_jobs_find(search->current, &job->record)) {
		Attempt *moved = node_jobs_add(search->current, &job->record);

		TEXT_COPY(moved->record.node, search->current->node);
		moved->unsettled_core_seconds = job->unsettled_core_seconds;
	}
	job->record.state = JOB_FINISHED;
	search->former->changed = search->current->changed = true;
}

/* Returns the entry's node, or "" if the entry is to be dropped. */
static const char *resolve_entry(const Search *search, const ReportEntry *entry,
				 const Lookup *lookup)
{
	const Record *record = &entry->record;
	Error cause;

	if (!may_change(search, record, &cause)) {
		if (lookup->stored && check_is_newer(record, &lookup->stored->record))
			report_refuse(search->report, entry, &cause, false);
		return "";
	}
	if (!lookup->stored || !node_jobs_find(search->former, record))
		return search->former->node;

	if (lookup->stored->record.state != JOB_FINISHED)
		move_running(search, lookup->stored);
	return search->current->node;
}

static int search_name(Search search, const char *name, Error *error)
{
	AUTO_FREE Lookup *lookups = NEW(Lookup, search.count);
	ReportEntry *const *entries = search.report->entries + search.first;
	bool *resolved = search.resolved + search.first;
	Sql *sql = search.call->sql;
	AUTO_NODE_JOBS NodeJobs former;

	sql_lock(sql, name);
	/* An agent of 0.2.0 sent no date and no spool id. After its upgrade, the only sign that it
	 * is the same machine is that the old name has gone silent. */
	sql_each(
		sql, sql_take_count, &search.is_protected,
		"SELECT count(*) FROM nodes WHERE name = $1 AND (skew_seconds IS NOT NULL OR seen_usec > $2)",
		sql_text(name), sql_count(usec_sub(search.call->now_usec, REPORT_PAUSE_MAX_USEC)));
	int r = node_jobs_load(sql, name, &former, error);
	if (r >= 0)
		r = check_look_up(sql, &former, search.report, search.first, search.count, lookups,
				  error);
	if (r < 0)
		return r;

	search.former = &former;
	for (size_t i = 0; i < search.count; i++)
		if (!resolved[i] && (lookups[i].stored || lookups[i].is_expired)) {
			TEXT_COPY(entries[i]->record.node,
				  resolve_entry(&search, entries[i], &lookups[i]));
			resolved[i] = true;
		}
	node_jobs_save(sql, &former);
	return 0;
}

/* An agent of 0.2.0 left no former names in `boots`. Its records were billed under the names in
 * them. */
static int search_names_in_records(Search search, Error *error)
{
	const Report *report = search.report;
	char name[NAME_SIZE];
	int r = 0;

	for (search.first = 0; r >= 0 && search.first < report->count;
	     search.first += search.count) {
		TEXT_COPY(name, report->entries[search.first]->record.node);
		search.count = report_count_of_node(report, search.first);
		if (!text_equal(name, report->node.name))
			r = search_name(search, name, error);
	}
	return r;
}

static bool has_unresolved(const Search *search, const char *boot)
{
	for (size_t i = 0; i < search->report->count; i++)
		if (!search->resolved[i] &&
		    text_equal(search->report->entries[i]->record.boot, boot))
			return true;
	return false;
}

/* This skips names that are not needed. There may be many: each clone of a machine image has all
 * other clones as former names of the image's boot. */
static int search_former_names(Search search, Error *error)
{
	const FormerName *names = search.sender->former_names;
	int r = 0;

	search.count = search.report->count;
	for (size_t i = 0; r >= 0 && i < search.sender->former_name_count; i++)
		if (has_unresolved(&search, names[i].boot))
			r = search_name(search, names[i].node, error);
	return r;
}

static bool has_other_names(const Report *report, const Sender *sender)
{
	for (size_t i = 0; i < report->count; i++)
		if (!text_equal(report->entries[i]->record.node, report->node.name))
			return true;
	return sender->former_name_count > 0;
}

/* The former name leaves the list of nodes, unless another machine has reported under it since. */
static void remove_former_names(Sql *sql, const Sender *sender)
{
	for (size_t i = 0; i < sender->former_name_count; i++)
		sql_do(sql, "DELETE FROM nodes WHERE name = $1 AND boot = $2",
		       sql_text(sender->former_names[i].node),
		       sql_text(sender->former_names[i].boot));
}

int rename_entries(const Call *call, Report *report, const Sender *sender, Error *error)
{
	if (!has_other_names(report, sender))
		return 0;

	AUTO_FREE bool *resolved = NEW(bool, report->count);
	AUTO_NODE_JOBS NodeJobs current;
	const Search search = { call, report, sender, .current = &current, .resolved = resolved };

	int r = node_jobs_load(call->sql, report->node.name, &current, error);
	if (r >= 0)
		r = search_names_in_records(search, error);
	if (r >= 0)
		r = search_former_names(search, error);
	if (r < 0)
		return r;

	node_jobs_save(call->sql, &current);
	remove_former_names(call->sql, sender);
	for (size_t i = 0; i < report->count; i++)
		if (!resolved[i])
			TEXT_COPY(report->entries[i]->record.node, report->node.name);
	report_sort(report);
	return 0;
}
