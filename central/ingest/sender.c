#include "central/ingest/sender.h"

#include "common/text.h"

void sender_clear(Sender *sender)
{
	json_decref(sender->former_names);
}

/* The spool's id proves that it is the same machine. A boot id would not, as any reader sees those.
 */
static void note_boot(const Call *call, const Report *report, const char *boot, Sender *sender)
{
	SqlValue name = sql_text(report->node.name), spool = sql_text(report->spool.id);
	bool is_present = text_equal(boot, report->node.boot);

	if (report->spool.id[0])
		sql_each(
			call->sql, sql_take_object, sender->former_names,
			"SELECT node, boot FROM boots WHERE boot = $1 AND node <> $2 AND spool = $3",
			sql_text(boot), name, spool);
	sql_do(call->sql,
	       "INSERT INTO boots VALUES ($1, $2, $3, 0, $4, $4, $4) ON CONFLICT (boot, node) DO UPDATE SET"
	       " spool = CASE WHEN $3 = '' THEN boots.spool ELSE $3 END,"
	       " sequence = CASE WHEN $3 IN ('', boots.spool) THEN boots.sequence ELSE 0 END,"
	       " steady_since_usec = CASE WHEN $4 > boots.seen_usec + $5 THEN $4 ELSE boots.steady_since_usec END,"
	       " seen_usec = CASE WHEN $4 = 0 THEN boots.seen_usec ELSE $4 END",
	       sql_text(boot), name, spool, sql_count(is_present ? call->now_usec : 0),
	       sql_count(REPORT_PAUSE_MAX_USEC));
}

/* A backlog has records of earlier boots. */
static void note_earlier_boots(const Call *call, const Report *report, Sender *sender)
{
	for (size_t i = 0; i < report->count; i++) {
		const char *boot = report->entries[i]->record.boot;

		if (!text_equal(boot, report->node.boot) &&
		    (i == 0 || !text_equal(boot, report->entries[i - 1]->record.boot)))
			note_boot(call, report, boot, sender);
	}
}

/* After a gap the receipt stays where it is, until the node has gone back to it. */
static void store_receipt(const Call *call, const Report *report, uint64_t received)
{
	const SpoolStatus *spool = &report->spool;

	if (report->size > 0 && spool->after <= received && spool->sequence > received)
		sql_do(call->sql, "UPDATE boots SET sequence = $3 WHERE boot = $1 AND node = $2",
		       sql_text(report->node.boot), sql_text(report->node.name),
		       sql_count(spool->sequence));
}

static void take_times(void *context, const SqlRow *row)
{
	Sender *sender = context;

	sender->booted_usec = (uint64_t)row->at[0].integer;
	sender->steady_since_usec = (uint64_t)row->at[1].integer;
}

int sender_note_report(const Call *call, const Report *report, Sender *sender, Error *error)
{
	const SpoolStatus *spool = &report->spool;

	*sender = (Sender){ .former_names = allocated(json_array()) };
	note_boot(call, report, report->node.boot, sender);

	SqlValue boot = sql_text(report->node.boot), name = sql_text(report->node.name);
	sql_each(
		call->sql, take_times, sender,
		"SELECT first_seen_usec, steady_since_usec FROM boots WHERE boot = $1 AND node = $2",
		boot, name);
	if (spool->id[0]) {
		note_earlier_boots(call, report, sender);
		sql_each(
			call->sql, sql_take_count, &sender->received,
			"SELECT max(sequence) FROM boots WHERE boot IN ($1, $2) AND node = $3 AND spool = $4",
			boot, sql_text(spool->after_boot), name, sql_text(spool->id));
	}

	int r = sql_wait(call->sql, error);
	if (report->node.uptime_usec > 0)
		sender->booted_usec = usec_sub(call->now_usec, report->node.uptime_usec);
	if (spool->id[0])
		store_receipt(call, report, sender->received);
	return r;
}
