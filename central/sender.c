#include "central/sender.h"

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
	       "INSERT INTO boots VALUES ($1, $2, $3, $4, $4) ON CONFLICT (boot, node) DO UPDATE SET"
	       " spool = CASE WHEN $3 = '' THEN boots.spool ELSE $3 END,"
	       " seen_usec = CASE WHEN $4 = 0 THEN boots.seen_usec ELSE $4 END",
	       sql_text(boot), name, spool, sql_count(is_present ? call->now_usec : 0));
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
		sql_do(call->sql,
		       "INSERT INTO receipts VALUES ($1, $2, $3)"
		       " ON CONFLICT (node, spool) DO UPDATE SET sequence = $3",
		       sql_text(report->node.name), sql_text(spool->id),
		       sql_count(spool->sequence));
}

int sender_note_report(const Call *call, const Report *report, Sender *sender, Error *error)
{
	const NodeStatus *node = &report->node;

	*sender = (Sender){ call->now_usec, .former_names = allocated(json_array()) };
	sql_each(call->sql, sql_take_count, &sender->first_seen_usec,
		 "SELECT first_seen_usec FROM boots WHERE boot = $1 AND node = $2",
		 sql_text(node->boot), sql_text(node->name));
	note_boot(call, report, node->boot, sender);
	if (report->spool.id[0]) {
		note_earlier_boots(call, report, sender);
		sql_each(call->sql, sql_take_count, &sender->received,
			 "SELECT sequence FROM receipts WHERE node = $1 AND spool = $2",
			 sql_text(node->name), sql_text(report->spool.id));
	}

	int r = sql_wait(call->sql, error);
	sender->booted_usec = node->uptime_usec > 0 ? usec_sub(call->now_usec, node->uptime_usec)
						    : sender->first_seen_usec;
	if (report->spool.id[0])
		store_receipt(call, report, sender->received);
	return r;
}
