#include "central/ingest/rename.h"

#include "central/ingest/check.h"
#include "central/ingest/lookup.h"
#include "common/text.h"

/* One other name under which the store may have some of the report's attempts. */
typedef struct Search {
	const Call *call;
	Report *report;
	const Sender *sender;
	Roster *former;
	uint64_t is_guarded; /* else any node may end the jobs under the former name */
	Roster *present;
	bool *placed;        /* for each of the report's entries: it has its node */
	size_t first, count; /* the entries to look for */
} Search;

static bool may_change(const Search *search, const Record *record, Error *cause)
{
	const json_t *name;
	size_t i;

	json_array_foreach (search->sender->former_names, i, name)
		if (text_equal(json_text_at(name, "node"), search->former->node) &&
		    text_equal(json_text_at(name, "boot"), record->boot))
			return true;
	return !search->is_guarded ||
	       peer_require_node(search->report->peer, search->former->node, cause) >= 0;
}

/* roster_save leaves out those that have finished. */
static void move_running(const Search *search, Attempt *job)
{
	if (!roster_find(search->present, &job->record)) {
		Attempt *moved = roster_add(search->present, &job->record);

		TEXT_COPY(moved->record.node, search->present->node);
		moved->unsettled_core_seconds = job->unsettled_core_seconds;
	}
	job->record.state = JOB_FINISHED;
	search->former->changed = search->present->changed = true;
}

/* Returns the entry's node, or "" if the entry is done with. */
static const char *place_entry(const Search *search, const Entry *entry, const Finding *finding)
{
	const Record *record = &entry->record;
	Error cause;

	if (!may_change(search, record, &cause)) {
		AUTO_JSON json_t *refused = record_to_json(record);

		if (finding->known && judge_supersedes(record, &finding->known->record))
			report_refuse(search->report, entry->place, refused, &cause, false);
		return "";
	}
	if (!finding->known || !roster_find(search->former, record))
		return search->former->node;

	if (finding->known->record.state != JOB_FINISHED)
		move_running(search, finding->known);
	return search->present->node;
}

static int search_name(Search search, const char *name, Error *error)
{
	AUTO_FREE Finding *findings = NEW(Finding, search.count);
	Entry *const *entries = search.report->entries + search.first;
	bool *placed = search.placed + search.first;
	Sql *sql = search.call->sql;
	AUTO_ROSTER Roster former;

	sql_lock(sql, name);
	/* An agent of 0.2.0 sent no date and no id. Its successor has no proof that it is the same
	 * machine, but for the silence of the old name. */
	sql_each(
		sql, sql_take_count, &search.is_guarded,
		"SELECT count(*) FROM nodes WHERE name = $1 AND (skew_seconds IS NOT NULL OR seen_usec > $2)",
		sql_text(name), sql_count(usec_sub(search.call->now_usec, REPORT_PAUSE_MAX_USEC)));
	int r = roster_load(sql, name, &former, error);
	if (r >= 0)
		r = lookup_attempts(sql, &former, search.report, search.first, search.count,
				    findings, error);
	if (r < 0)
		return r;

	search.former = &former;
	for (size_t i = 0; i < search.count; i++)
		if (!placed[i] && (findings[i].known || findings[i].is_expired)) {
			TEXT_COPY(entries[i]->record.node,
				  place_entry(&search, entries[i], &findings[i]));
			placed[i] = true;
		}
	roster_save(sql, &former);
	return 0;
}

/* An agent of 0.2.0 had each record billed under the name in it, and left no other trace. */
static int search_own_names(Search search, Error *error)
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

static bool has_unplaced(const Search *search, const char *boot)
{
	for (size_t i = 0; i < search->report->count; i++)
		if (!search->placed[i] && text_equal(search->report->entries[i]->record.boot, boot))
			return true;
	return false;
}

/* Each clone of a machine image has all the others as former names of the image's boot. */
static int search_former_names(Search search, Error *error)
{
	const json_t *name;
	size_t i;
	int r = 0;

	search.count = search.report->count;
	json_array_foreach (search.sender->former_names, i, name)
		if (r >= 0 && has_unplaced(&search, json_text_at(name, "boot")))
			r = search_name(search, json_text_at(name, "node"), error);
	return r;
}

static bool has_other_names(const Report *report, const Sender *sender)
{
	for (size_t i = 0; i < report->count; i++)
		if (!text_equal(report->entries[i]->record.node, report->node.name))
			return true;
	return json_array_size(sender->former_names) > 0;
}

/* The former name leaves the list of nodes, unless another machine has reported under it since. */
static void unlist_former_names(Sql *sql, const Sender *sender)
{
	const json_t *name;
	size_t i;

	json_array_foreach (sender->former_names, i, name)
		sql_do(sql, "DELETE FROM nodes WHERE name = $1 AND boot = $2",
		       sql_text(json_text_at(name, "node")), sql_text(json_text_at(name, "boot")));
}

int rename_entries(const Call *call, Report *report, const Sender *sender, Error *error)
{
	if (!has_other_names(report, sender))
		return 0;

	AUTO_FREE bool *placed = NEW(bool, report->count);
	AUTO_ROSTER Roster present;
	const Search search = { call, report, sender, .present = &present, .placed = placed };

	int r = roster_load(call->sql, report->node.name, &present, error);
	if (r >= 0)
		r = search_own_names(search, error);
	if (r >= 0)
		r = search_former_names(search, error);
	if (r < 0)
		return r;

	roster_save(call->sql, &present);
	unlist_former_names(call->sql, sender);
	for (size_t i = 0; i < report->count; i++)
		if (!placed[i])
			TEXT_COPY(report->entries[i]->record.node, report->node.name);
	report_sort(report);
	return 0;
}
