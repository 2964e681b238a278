#include "central/ingest/sender.h"

#include "common/text.h"
#include "protocol/skew.h"

static void take_former_name(void *context, const SqlRow *row)
{
	Sender *sender = context;
	FormerName name;

	TEXT_COPY(name.node, row->at[0].text);
	TEXT_COPY(name.boot, row->at[1].text);
	APPEND(sender->former_names, sender->former_name_count, name);
}

/* Only the spool's id proves that a former name belongs to the same machine. The boot id is no
 * proof, because any reader can see it. */
static void store_boot(const Call *call, const Report *report, const char *boot, Sender *sender)
{
	SqlValue name = sql_text(report->node.name), spool = sql_text(report->spool.id);
	bool is_current = text_equal(boot, report->node.boot);

	if (report->spool.id[0])
		sql_each(
			call->sql, take_former_name, sender,
			"SELECT node, boot FROM boots WHERE boot = $1 AND node <> $2 AND spool = $3",
			sql_text(boot), name, spool);
	sql_do(call->sql,
	       "INSERT INTO boots VALUES ($1, $2, $3, 0, $4, $4, $4) ON CONFLICT (boot, node) DO UPDATE SET"
	       " spool = CASE WHEN $3 = '' THEN boots.spool ELSE $3 END,"
	       " sequence = CASE WHEN $3 IN ('', boots.spool) THEN boots.sequence ELSE 0 END,"
	       " steady_since_usec = CASE WHEN $4 > boots.seen_usec + $5 THEN $4 ELSE boots.steady_since_usec END,"
	       " seen_usec = CASE WHEN $4 = 0 THEN boots.seen_usec ELSE $4 END",
	       sql_text(boot), name, spool, sql_count(is_current ? call->now_usec : 0),
	       sql_count(REPORT_PAUSE_MAX_USEC));
}

/* A backlog may have records of earlier boots. */
static void store_earlier_boots(const Call *call, const Report *report, Sender *sender)
{
	for (size_t i = 0; i < report->count; i++) {
		const char *boot = report->entries[i]->record.boot;

		if (!text_equal(boot, report->node.boot) &&
		    (i == 0 || !text_equal(boot, report->entries[i - 1]->record.boot)))
			store_boot(call, report, boot, sender);
	}
}

/* If a report is missing, the receipt stays where it is until the node resends from there. */
static void store_receipt(const Call *call, const Report *report, uint64_t received)
{
	const SpoolStatus *spool = &report->spool;

	if (report->record_count > 0 && spool->after <= received && spool->sequence > received)
		sql_do(call->sql, "UPDATE boots SET sequence = $3 WHERE boot = $1 AND node = $2",
		       sql_text(report->node.boot), sql_text(report->node.name),
		       sql_count(spool->sequence));
}

static void take_boot(void *context, const SqlRow *row)
{
	Sender *sender = context;

	sender->booted_usec = (uint64_t)row->at[0].integer;
	sender->steady_since_usec = (uint64_t)row->at[1].integer;
	sender->received = (uint64_t)row->at[2].integer;
}

int sender_store_boot(const Call *call, const Report *report, Sender *sender, Error *error)
{
	const SpoolStatus *spool = &report->spool;

	*sender = (Sender){ 0 };
	store_boot(call, report, report->node.boot, sender);
	if (spool->id[0])
		store_earlier_boots(call, report, sender);
	sql_each(call->sql, take_boot, sender,
		 "SELECT first_seen_usec, steady_since_usec, (SELECT max(sequence) FROM boots"
		 "  WHERE boot IN ($1, $3) AND node = $2 AND spool = $4)"
		 " FROM boots WHERE boot = $1 AND node = $2",
		 sql_text(report->node.boot), sql_text(report->node.name),
		 sql_text(spool->after_boot), sql_text(spool->id));

	int r = sql_wait(call->sql, error);
	if (report->node.uptime_usec > 0)
		sender->booted_usec = usec_sub(call->now_usec, report->node.uptime_usec);
	if (spool->id[0])
		store_receipt(call, report, sender->received);
	return r;
}

/* If another boot has reported under this name since the sender booted, two machines share the
 * name. */
void sender_store_status(const Call *call, const NodeStatus *node, const Sender *sender,
			 size_t set_aside)
{
	SqlValue skew = { SQL_INTEGER, node->date_usec == 0,
			  .integer = skew_seconds(node->date_usec, call->now_usec) };

	sql_do(call->sql,
	       "INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, $11, $12)"
	       " ON CONFLICT (name) DO UPDATE SET version = $2, policy = $3, trouble = $4, cores = $5,"
	       " jobs = $6, set_aside = nodes.set_aside + $7, seen_usec = $8, stray_seconds = $9,"
	       " boot = $10, unbilled = $11, skew_seconds = $12, duplicate_usec ="
	       "  CASE WHEN nodes.boot NOT IN ('', $10) AND nodes.seen_usec > $13"
	       "  THEN $8 ELSE nodes.duplicate_usec END",
	       sql_text(node->name), sql_text(node->version), sql_text(node->policy),
	       sql_text(node->trouble), sql_count(node->cores), sql_count(node->jobs),
	       sql_count(set_aside), sql_count(call->now_usec), sql_count(node->stray_seconds),
	       sql_text(node->boot), sql_count(node->unbilled), skew,
	       sql_count(sender->booted_usec));
}
