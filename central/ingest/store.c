#include "central/ingest/store.h"

#include <errno.h>

#include "central/ingest/check.h"
#include "central/ingest/lost_jobs.h"
#include "central/ingest/rename.h"
#include "central/store/releases.h"
#include "common/text.h"

#define SET_ASIDE_MAX 10000

/* One report while it is being stored. */
typedef struct Ingest {
	const Call *call;
	Billing *billing;
	Report *report;
	Sender sender;
	size_t repeated;  /* the records that said nothing new */
	size_t set_aside; /* the refused records that were stored for the admin */
} Ingest;

static void store_record(Ingest *ingest, ReportEntry *entry, Lookup *lookup, CpuSum *sum)
{
	Record *record = &entry->record;
	Attempt *stored = lookup->stored;
	Error cause;

	int r = check_record(record, lookup, sum, ingest->call->now_usec, &cause);
	if (r > 0) {
		lookup->stored = billing_add_record(ingest->billing, lookup->jobs, stored, record);
	} else if (r == 0) {
		ingest->repeated++;
	} else {
		report_refuse(ingest->report, entry, &cause, r == -EALREADY);
		/* The record's figures are wrong, but its job has ended all the same. */
		if (record->state == JOB_FINISHED && stored && stored->record.state != JOB_FINISHED)
			billing_end_as_lost(ingest->billing, lookup->jobs, stored);
	}
}

/* Stores `count` entries from `first` on, which all belong to `node`. */
static int store_node(Ingest *ingest, const char *node, size_t first, size_t count, Error *error)
{
	AUTO_FREE Lookup *lookups = NEW(Lookup, count);
	const Report *report = ingest->report;
	Sql *sql = ingest->call->sql;
	AUTO_NODE_JOBS NodeJobs jobs;
	CpuSum sum = { 0 };

	int r = node_jobs_load(sql, node, &jobs, error);
	if (r >= 0)
		r = check_look_up(sql, &jobs, report, first, count, lookups, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < count; i++) {
		if (check_is_same_attempt(lookups, i))
			lookups[i].stored = lookups[i - 1].stored;
		store_record(ingest, report->entries[first + i], &lookups[i], &sum);
	}
	if (text_equal(node, report->node.name))
		r = lost_jobs_end(ingest->billing, &jobs, report, &ingest->sender, error);
	node_jobs_save(sql, &jobs);
	return r;
}

static int store_nodes(Ingest *ingest, Error *error)
{
	const Report *report = ingest->report;
	bool has_senders_records = false;
	int r = 0;

	for (size_t first = 0, count; r >= 0 && first < report->count; first += count) {
		const char *node = report->entries[first]->record.node;

		count = report_count_of_node(report, first);
		has_senders_records = has_senders_records || text_equal(node, report->node.name);
		r = store_node(ingest, node, first, count, error);
	}
	/* Even a report without records can show that the sender's jobs are lost. */
	if (r >= 0 && report->node.name[0] && !has_senders_records)
		r = store_node(ingest, report->node.name, 0, 0, error);
	return r;
}

/* This also takes the records' text out of `refused`, which then goes into the reply. */
static void set_aside_refused(Ingest *ingest)
{
	const Report *report = ingest->report;
	const char *sender = report->node.name[0] ? report->node.name : report->peer->label;
	json_t *refusal;
	size_t i;

	json_array_foreach (report->refused, i, refusal) {
		/* A spool repeats records by design, and the admin need not see those. */
		bool is_expected =
			report->spool.retry ||
			(report->spool.id[0] && json_is_true(json_object_get(refusal, "billed")));

		if (!is_expected) {
			sql_do(ingest->call->sql,
			       "INSERT INTO set_aside VALUES ($1, $2, $3, $4, $5)",
			       sql_count(ingest->call->now_usec),
			       sql_count(json_count_at(refusal, "index")), sql_text(sender),
			       sql_text(json_text_at(refusal, "cause")),
			       sql_text(json_text_at(refusal, "record")));
			ingest->set_aside++;
		}
		json_object_del(refusal, "record");
	}
}

static void trim_set_aside(Sql *sql)
{
	sql_lock(sql, "what is set aside");
	sql_do(sql,
	       "DELETE FROM set_aside WHERE received_usec < (SELECT received_usec"
	       " FROM set_aside ORDER BY received_usec DESC LIMIT 1 OFFSET $1)",
	       sql_count(SET_ASIDE_MAX - 1));
}

static void find_releases(const Call *call, const Report *report, json_t *releases)
{
	AUTO_MAP Map hosts = { 0 };

	for (size_t i = 0; i < report->count; i++) {
		const char *slot = report->entries[i]->record.slot;
		const char *host = releases_host_of(slot);

		if (slot[0] && map_add_key(&hosts, host))
			sql_each(call->sql, sql_take_object, releases,
				 "SELECT slot, claimed FROM releases, feed"
				 " WHERE host = $1 AND until_usec > $2",
				 sql_text(host), sql_count(call->now_usec));
	}
}

static void fill_reply(const Ingest *ingest, json_t *reply)
{
	const Report *report = ingest->report;
	size_t accepted = report->record_count - json_array_size(report->refused);
	const JsonEntry entries[] = {
		{ "set_aside", json_incref(report->refused) },
		{ "accepted", json_integer((json_int_t)accepted) },
		{ "repeated", json_integer((json_int_t)ingest->repeated) },
		{ "received", json_integer((json_int_t)ingest->sender.received) },
		{ "now_usec", json_integer((json_int_t)ingest->call->now_usec) },
		{ "time_is_settled", json_boolean(ingest->call->time_is_settled) },
	};

	json_add_entries(reply, entries, COUNT_OF(entries));
}

static int store_report(Ingest *ingest, json_t *reply, Error *error)
{
	const Call *call = ingest->call;
	Report *report = ingest->report;

	find_releases(call, report, reply_add_array(reply, "releases"));
	int r = report->node.name[0] ? sender_store_boot(call, report, &ingest->sender, error) : 0;
	if (r >= 0 && report->spool.id[0])
		r = rename_entries(call, report, &ingest->sender, error);
	if (r >= 0)
		r = store_nodes(ingest, error);
	if (r < 0)
		return r;

	set_aside_refused(ingest);
	if (report->node.name[0])
		sender_store_status(call, &report->node, &ingest->sender, ingest->set_aside);
	fill_reply(ingest, reply);
	return 0;
}

/* The locks keep out another central that has received the same report. */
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
	running_lock_nodes(sql, nodes, node_count);
}

int reports_store(const Call *call, Report *const *reports, json_t *const *replies, size_t count,
		  Error *error)
{
	AUTO_BILLING Billing billing;
	size_t set_aside = 0;

	lock_nodes(call->sql, reports, count);
	int r = billing_begin(&billing, call->sql, call->policy, call->now_usec, error);
	for (size_t i = 0; r >= 0 && i < count; i++) {
		Ingest ingest = { call, &billing, .report = reports[i] };

		r = store_report(&ingest, replies[i], error);
		set_aside += ingest.set_aside;
		free(ingest.sender.former_names);
	}
	if (r < 0)
		return r;

	if (set_aside > 0)
		trim_set_aside(call->sql);
	billing_write(&billing);
	return 0;
}
