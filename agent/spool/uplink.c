#include "agent/spool/uplink.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "agent/spool/prune.h"
#include "agent/spool/spool.h"
#include "common/log.h"
#include "protocol/skew.h"

#define BACKOFF_MAX_USEC (5 * USEC_PER_MINUTE)
#define RETRY_REFUSED_USEC (5 * USEC_PER_MINUTE)
#define DISPUTE_WAIT_USEC (10 * USEC_PER_MINUTE)
#define PRUNE_STEPS_MAX 25

/* More rewinds in one delivery mean that the addresses in Central= lead to different databases. */
#define REWINDS_MAX 3

/* One delivery while it is under way. */
typedef struct Session {
	Uplink *uplink;
	NodeStatus node; /* as last sent */
	Delivery *delivery;
} Session;

/* A row that is no longer JSON is sent as null. Central sets it aside and accepts the other rows. A
 * running job's row is not checked, since the next report replaces it or the next agent finishes
 * it. */
static const char *text_to_send(const OutboxEntry *entry)
{
	const char *text = entry->redated ? entry->redated : entry->text;
	AUTO_JSON json_t *parsed =
		entry->finished ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : json_true();

	return parsed ? text : "null";
}

static void write_member(FILE *report, const char *key, const Field *table, const void *source)
{
	AUTO_JSON json_t *object = fields_to_json(table, source);
	AUTO_FREE char *text = json_to_text(object);

	fprintf(report, ",\"%s\":%s", key, text);
}

/* The clocks are read last, as close to the sending as possible. */
static char *compose_report(Session *session, const SpoolStatus *spool, const OutboxBatch *batch)
{
	const BootTime *time = &session->uplink->time;
	NodeStatus *node = &session->node;
	TextStream text;
	FILE *report = text_stream_open(&text);

	fputs("{\"records\":[", report);
	for (size_t i = 0; i < batch->count; i++) {
		fputs(i > 0 ? "," : "", report);
		fputs(text_to_send(&batch->entries[i]), report);
	}
	fputc(']', report);

	node->uptime_usec = now_usec(CLOCK_BOOTTIME);
	node->date_usec = now_usec(CLOCK_REALTIME);
	node->pool_usec = time->is_settled ? boot_time_now_usec(time, node->uptime_usec) : 0;
	write_member(report, "node", node_status_fields, node);
	if (spool->id[0])
		write_member(report, "spool", spool_status_fields, spool);
	fputc('}', report);
	return text_stream_close(&text);
}

static void read_releases(const json_t *releases, Delivery *delivery)
{
	/* Each answer has all the orders for this node, or none if its batch named no slot. */
	if (json_array_size(releases) == 0)
		return;
	free(delivery->releases);
	delivery->releases = releases_from_json(releases, &delivery->release_count);
}

/* Sets `refusal` in the refused entries, and returns how many there are. */
static int read_refusals(const json_t *reply, OutboxBatch *batch, Error *error)
{
	const json_t *set_aside = json_object_get(reply, "set_aside"), *refusal;
	int count = 0;
	size_t i;

	if (json_count_at(reply, "accepted") + json_array_size(set_aside) != batch->count)
		return fail(error, -EBADMSG,
			    "Central's answer does not account for all %zu records", batch->count);

	json_array_foreach (set_aside, i, refusal) {
		uint64_t index = json_count_at(refusal, "index");

		if (index >= batch->count || batch->entries[index].refusal)
			return fail(error, -EBADMSG, "Central's answer names a wrong record");
		if (json_is_true(json_object_get(refusal, "billed")))
			continue;
		batch->entries[index].refusal = string_copy(json_text_at(refusal, "cause"));
		count++;
	}
	return count;
}

static int64_t boot_by_date_usec(void)
{
	return (int64_t)now_usec(CLOCK_REALTIME) - (int64_t)now_usec(CLOCK_BOOTTIME);
}

static int update_boot_time(const Session *session, const json_t *reply, Error *error)
{
	const NodeStatus *node = &session->node;
	Uplink *uplink = session->uplink;
	uint64_t pool_usec = json_count_at(reply, "now_usec");
	TimeSample sample = { node->uptime_usec, now_usec(CLOCK_BOOTTIME), node->date_usec,
			      pool_usec > 0 ? pool_usec : node->date_usec,
			      json_is_true(json_object_get(reply, "time_is_settled")) };

	int r = boot_time_update(uplink->spool, node->boot, &sample, &uplink->time, error);
	if (r < 0)
		return r;

	if (uplink->first_answer_usec == 0)
		uplink->first_answer_usec = now_usec(CLOCK_MONOTONIC);
	uplink->boot_by_date_usec = boot_by_date_usec();
	return 0;
}

/* Fails with -ESTALE if the spool and central disagreed on what was delivered. That is then
 * repaired, and the delivery must start again. */
static int check_receipt(Uplink *uplink, const SpoolStatus *status, const json_t *reply,
			 Error *error)
{
	uint64_t received = json_count_at(reply, "received");
	int r = 0;

	if (!json_object_get(reply, "received") ||
	    (status->after <= received && received < status->sequence))
		return 0;

	/* Either central or the spool was restored from a backup. */
	if (received < status->after)
		r = outbox_rewind(uplink->spool, received, error);
	else
		uplink->sequencer.used = received;
	return r < 0 ? r
		     : fail(error, -ESTALE,
			    "Central keeps forgetting reports. Do all its addresses lead to one database?");
}

static int handle_answer(Session *session, const SpoolStatus *status, OutboxBatch *batch,
			 const json_t *reply, Error *error)
{
	Uplink *uplink = session->uplink;

	int refused = read_refusals(reply, batch, error);
	int r = refused < 0 ? refused : update_boot_time(session, reply, error);
	if (r >= 0)
		r = check_receipt(uplink, status, reply, error);
	if (r < 0 || batch->count == 0)
		return r;

	if (refused > 0 && !status->retry) {
		log_warning("Central set %d records aside. See: cgquota status", refused);
		session->delivery->set_aside += (uint64_t)refused;
	}
	Receipt receipt = { session->node.boot, status->sequence,
			    boot_time_now_usec(&uplink->time, session->node.uptime_usec) };
	return outbox_store_receipt(uplink->spool, batch, &receipt, error);
}

static int send_batch(Session *session, SpoolStatus status, OutboxBatch *batch, Error *error)
{
	Uplink *uplink = session->uplink;
	AUTO_JSON json_t *reply = NULL;

	int r = uplink->spool
			? outbox_number_report(uplink->spool, &uplink->sequencer, &status, error)
			: 0;
	if (r < 0)
		return r;

	AUTO_FREE char *report = compose_report(session, &status, batch);
	r = central_call_with_text(&uplink->central, PATH_REPORTS, report, &reply, error);
	if (r < 0)
		return r;

	read_releases(json_object_get(reply, "releases"), session->delivery);
	return uplink->spool ? handle_answer(session, &status, batch, reply, error) : 0;
}

static int send_status(Session *session, Error *error)
{
	return send_batch(session, (SpoolStatus){ .partial = true }, &(OutboxBatch){ 0 }, error);
}

static int send_rows(Session *session, OutboxState state, Error *error)
{
	bool retry = state == OUTBOX_REFUSED;

	for (int64_t after_row = 0;;) {
		AUTO_BATCH OutboxBatch batch = { 0 };

		int r = outbox_read(session->uplink->spool, state, after_row, &batch, error);
		bool is_full = batch.count == REPORT_RECORDS_MAX;
		if (r >= 0)
			r = send_batch(session,
				       (SpoolStatus){ .partial = is_full || after_row > 0 || retry,
						      .retry = retry },
				       &batch, error);
		if (r < 0 || !is_full)
			return r;
		after_row = batch.entries[batch.count - 1].row;
	}
}

/* The cause may have been fixed since then, such as a certificate, a name or an old central. */
static int retry_refused(Session *session, Error *error)
{
	Uplink *uplink = session->uplink;

	if (session->node.unbilled == 0 ||
	    (!uplink->is_urgent && now_usec(CLOCK_MONOTONIC) < uplink->retry_at_usec))
		return 0;

	int r = send_rows(session, OUTBOX_REFUSED, error);
	if (r >= 0)
		uplink->retry_at_usec = now_usec(CLOCK_MONOTONIC) + RETRY_REFUSED_USEC;
	return r;
}

/* True while central knows only its own date and the node's date differs. The dates of other nodes
 * will soon decide. */
static bool is_time_disputed(const Uplink *uplink)
{
	return !uplink->time.is_settled && !uplink->is_urgent &&
	       !dates_agree(uplink->time.began_usec, boot_by_date_usec()) &&
	       now_usec(CLOCK_MONOTONIC) < uplink->first_answer_usec + DISPUTE_WAIT_USEC;
}

/* A record is dated only once, so the pool's time must be fresh. A jump of the date may mean that
 * the machine was paused, which also stops its uptime. */
static int refresh_time(Session *session, Error *error)
{
	Uplink *uplink = session->uplink;

	if (uplink->first_answer_usec > 0 &&
	    dates_agree(uplink->boot_by_date_usec, boot_by_date_usec()) &&
	    !is_time_disputed(uplink))
		return 0;

	int r = boot_time_load(uplink->spool, session->node.boot, &uplink->time, error);
	return r < 0 ? r : send_status(session, error);
}

static int send_spool(Session *session, Error *error)
{
	Uplink *uplink = session->uplink;
	uint64_t unbilled = 0;

	int r = outbox_count_unbilled(uplink->spool, &session->node.unbilled, error);
	if (r >= 0)
		r = refresh_time(session, error);
	if (r < 0 || is_time_disputed(uplink))
		return r;

	r = retry_refused(session, error);
	if (r >= 0)
		r = send_rows(session, OUTBOX_UNSENT, error);
	if (r >= 0)
		r = outbox_count_unbilled(uplink->spool, &unbilled, error);
	if (r < 0 || unbilled == session->node.unbilled)
		return r;

	session->node.unbilled = unbilled;
	return send_status(session, error);
}

int uplink_deliver(Uplink *uplink, const NodeStatus *node, Delivery *delivery, Error *error)
{
	Session session = { uplink, *node, delivery };
	int r = -ESTALE;

	*delivery = (Delivery){ 0 };
	if (!uplink->spool)
		return send_status(&session, error);

	for (int rewinds = 0; r == -ESTALE && rewinds <= REWINDS_MAX; rewinds++)
		r = send_spool(&session, error);
	outbox_count(uplink->spool, &delivery->left, &(Error){ "" });
	return r;
}

int uplink_prune(const Uplink *uplink, Error *error)
{
	uint64_t pool_usec = boot_time_now_usec(&uplink->time, now_usec(CLOCK_BOOTTIME));

	int r = uplink->time.is_known;
	for (int step = 0; r > 0 && step < PRUNE_STEPS_MAX; step++) {
		if (step > 0)
			spool_yield();
		r = spool_prune(uplink->spool, pool_usec, SPOOL_SIZE_MAX, error);
	}
	return r;
}

uint64_t uplink_backoff_usec(unsigned failures, double chance)
{
	double longest = fmin(ldexp(REPORT_INTERVAL_USEC, (int)failures - 1), BACKOFF_MAX_USEC);

	return failures == 0 ? 0 : (uint64_t)(longest * chance);
}
