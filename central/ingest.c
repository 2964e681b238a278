#include "central/ingest.h"

#include <errno.h>

#include "central/books.h"
#include "central/feed.h"
#include "central/judge.h"
#include "central/nodes.h"
#include "central/records.h"
#include "central/set_aside.h"
#include "common/text.h"

/* A well-formed record of the report, and what the store has of its attempt. */
typedef struct Entry {
	size_t place;
	Record record;
	Record stored;
	const Record *known;                    /* the stored one, or NULL */
	uint64_t expired_attempt, expired_usec; /* how far retention has gone in its boot */
} Entry;

typedef struct Intake {
	const Call *call;
	const json_t *records;
	const char *sender;
	Entry **entries;
	size_t count;
	json_t *set_aside;
	size_t repeated;
} Intake;

static void intake_clear(Intake *intake)
{
	for (size_t i = 0; i < intake->count; i++)
		free(intake->entries[i]);
	free(intake->entries);
}

static void put_aside(const Intake *intake, size_t place, const Error *cause)
{
	set_aside_add(intake->call, intake->sender, place, json_array_get(intake->records, place),
		      cause->text);
	json_array_append_new(intake->set_aside, json_pack("{sI ss}", "index", (json_int_t)place,
							   "cause", cause->text));
}

static int compare_boots(const Entry *a, const Entry *b)
{
	int order = strcmp(a->record.node, b->record.node);

	return order != 0 ? order : strcmp(a->record.boot, b->record.boot);
}

static int compare_entries(const void *left, const void *right)
{
	const Entry *a = *(Entry *const *)left, *b = *(Entry *const *)right;
	int order = compare_boots(a, b);

	if (order == 0)
		order = (a->record.attempt > b->record.attempt) -
			(a->record.attempt < b->record.attempt);
	/* A job's end comes last, since one that is set aside still ends what is known. */
	if (order == 0)
		order = (a->record.state == JOB_FINISHED) - (b->record.state == JOB_FINISHED);
	return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

static void read_entries(Intake *intake)
{
	for (size_t place = 0; place < json_array_size(intake->records); place++) {
		AUTO_FREE Entry *entry = NEW(Entry, 1);
		Error cause;

		entry->place = place;
		if (record_from_json(json_array_get(intake->records, place), &entry->record,
				     &cause) < 0 ||
		    peer_require_node(intake->call->peer, entry->record.node, &cause) < 0)
			put_aside(intake, place, &cause);
		else
			APPEND(intake->entries, intake->count, TAKE(entry));
	}
	if (intake->count > 0)
		qsort(intake->entries, intake->count, sizeof(Entry *), compare_entries);
}

static void take_stored(void *context, const SqlRow *row)
{
	Entry *entry = context;

	record_from_row(row, &entry->stored);
	entry->known = &entry->stored;
}

static void take_expired(void *context, const SqlRow *row)
{
	Entry *entry = context;

	entry->expired_attempt = (uint64_t)row->at[0].integer;
	entry->expired_usec = (uint64_t)row->at[1].integer;
}

static bool ends_boot(const Intake *intake, size_t i)
{
	return i + 1 == intake->count ||
	       compare_boots(intake->entries[i], intake->entries[i + 1]) != 0;
}

/* The lock keeps out another central that has the same report. `expired` is read after the records,
 * so that one which retention removes meanwhile is seen in either. */
static int look_up_entries(const Intake *intake, Error *error)
{
	AUTO_FREE char *query = records_select("WHERE node = $1 AND boot = $2 AND attempt = $3");
	Sql *sql = intake->call->sql;

	for (size_t i = 0; i < intake->count; i++) {
		Entry *entry = intake->entries[i];
		SqlValue node = sql_text(entry->record.node), boot = sql_text(entry->record.boot);

		if (i == 0 || ends_boot(intake, i - 1))
			sql_lock(sql, entry->record.node);
		sql_each(sql, take_stored, entry, query, node, boot,
			 sql_count(entry->record.attempt));
		if (ends_boot(intake, i))
			sql_each(
				sql, take_expired, entry,
				"SELECT attempt, ended_usec FROM expired WHERE node = $1 AND boot = $2",
				node, boot);
	}
	return sql_wait(sql, error);
}

/* Enters entries[first] to entries[last], which are those of one boot. */
static void enter_boot(Intake *intake, size_t first, size_t last, Books *books)
{
	const Entry *marks = intake->entries[last];
	const Record *known = NULL;
	CpuBudget budget = { 0 };

	for (size_t i = first; i <= last; i++) {
		Entry *entry = intake->entries[i];
		Record *record = &entry->record;
		Error cause;

		/* A report may have the same attempt twice. */
		if (!known || known->attempt != record->attempt)
			known = entry->known;

		int r = !known && record->attempt <= marks->expired_attempt &&
					record_ended_usec(record) <= marks->expired_usec
				? fail(&cause, -EBADMSG,
				       "a replay: this job is in the totals, and its record has expired")
				: judge_record(record, known, &budget, &cause);
		if (r < 0)
			put_aside(intake, entry->place, &cause);
		/* Whatever it used, the job is over. */
		if (r < 0 && record->state == JOB_FINISHED && known &&
		    known->state != JOB_FINISHED) {
			*record = record_as_lost(known);
			r = 1;
		}
		intake->repeated += r == 0;
		if (r > 0) {
			books_enter(books, record, known);
			known = record;
		}
	}
}

static void find_releases(const Intake *intake, json_t *releases)
{
	AUTO_JSON json_t *hosts = allocated(json_object());

	for (size_t i = 0; i < intake->count; i++) {
		const char *slot = intake->entries[i]->record.slot;

		if (slot[0] && !json_object_get(hosts, slot_host(slot))) {
			json_object_set_new_nocheck(hosts, slot_host(slot), json_true());
			feed_find_releases(intake->call, slot, releases);
		}
	}
}

static int read_head(const Call *call, NodeStatus *node, Error *error)
{
	const json_t *records = json_object_get(call->arguments, "records");
	const json_t *status = json_object_get(call->arguments, "node");

	if (!json_is_array(records))
		return fail(error, -EBADMSG, "The report has no \"records\" array");
	if (json_array_size(records) > REPORT_RECORDS_MAX)
		return fail(error, -E2BIG, "The report has %zu records, over the limit of %d",
			    json_array_size(records), REPORT_RECORDS_MAX);
	if (!status)
		return 0;

	if (fields_from_json(node_status_fields, status, node, error) < 0)
		return fail(error, -EBADMSG, "The report's \"node\": %s", error->text);
	if (node->cores > NODE_CORES_MAX)
		return fail(error, -EBADMSG, "A node has at most %d cores", NODE_CORES_MAX);
	return peer_require_node(call->peer, node->name, error);
}

int post_report(const Call *call, json_t *reply, Error *error)
{
	NodeStatus node = { 0 };
	Books books = { .call = call };

	int r = read_head(call, &node, error);
	if (r < 0)
		return r;

	__attribute__((cleanup(intake_clear))) Intake intake = {
		.call = call,
		.records = json_object_get(call->arguments, "records"),
		.sender = node.name[0] ? node.name : call->peer->label,
		.set_aside = reply_add_array(reply, "set_aside"),
	};
	if (node.name[0])
		sql_lock(call->sql, node.name);
	read_entries(&intake);
	find_releases(&intake, reply_add_array(reply, "releases"));
	r = look_up_entries(&intake, error);
	if (r < 0)
		return r;

	for (size_t first = 0, i = 0; i < intake.count; i++)
		if (ends_boot(&intake, i)) {
			enter_boot(&intake, first, i, &books);
			first = i + 1;
		}
	books_close(&books);

	size_t refused = json_array_size(intake.set_aside);
	if (refused > 0)
		set_aside_trim(call);
	json_object_set_new(reply, "accepted",
			    json_integer((json_int_t)(json_array_size(intake.records) - refused)));
	json_object_set_new(reply, "repeated", json_integer((json_int_t)intake.repeated));
	return node.name[0] ? nodes_note_report(call, &node, refused, error) : 0;
}
