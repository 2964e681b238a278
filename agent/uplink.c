#include "agent/uplink.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "agent/spool.h"
#include "common/log.h"

#define BACKOFF_MAX_USEC (5 * USEC_PER_MINUTE)

/* A row that is no longer JSON goes as null: central sets it aside and takes the rest. That of a
 * running job is not checked, since the next report replaces it or the next agent finishes it. */
static const char *text_to_send(const SpoolEntry *entry)
{
	AUTO_JSON json_t *parsed = entry->finished ? json_loads(entry->text, 0, NULL) : json_true();

	return parsed ? entry->text : "null";
}

static char *compose_report(const NodeStatus *node, const SpoolBatch *batch)
{
	AUTO_JSON json_t *status = fields_to_json(node_status_fields, node);
	AUTO_FREE char *status_text = json_to_text(status);
	char *text = NULL;
	size_t size;
	FILE *report = allocated(open_memstream(&text, &size));

	fprintf(report, "{\"node\":%s,\"records\":[", status_text);
	for (size_t i = 0; i < batch->count; i++) {
		fputs(i > 0 ? "," : "", report);
		fputs(text_to_send(&batch->entries[i]), report);
	}
	fputs("]}", report);
	return allocated(ferror(report) || fclose(report) != 0 ? NULL : text);
}

static void take_releases(const json_t *releases, Delivery *delivery)
{
	Release release;
	Error ignored;

	/* Each answer has all the orders for this node, or none if its batch named no slot. */
	if (json_array_size(releases) > 0) {
		free(TAKE(delivery->releases));
		delivery->release_count = 0;
	}
	for (size_t i = 0; i < json_array_size(releases); i++)
		if (fields_from_json(release_fields, json_array_get(releases, i), &release,
				     &ignored) >= 0)
			APPEND(delivery->releases, delivery->release_count, release);
}

static int send_batch(CentralClient *central, const NodeStatus *node, const SpoolBatch *batch,
		      Delivery *delivery, Error *error)
{
	AUTO_FREE char *report = compose_report(node, batch);
	AUTO_JSON json_t *reply = NULL;

	int r = central_call_with_text(central, PATH_REPORTS, report, &reply, error);
	if (r < 0)
		return r;

	const json_t *set_aside = json_object_get(reply, "set_aside");
	if (json_number_at(reply, "accepted") + (double)json_array_size(set_aside) !=
	    (double)batch->count)
		return fail(error, -EBADMSG,
			    "Central's answer does not account for all %zu records", batch->count);

	if (json_array_size(set_aside) > 0)
		log_warning("Central set %zu records aside. The first: %s",
			    json_array_size(set_aside),
			    json_text_at(json_array_get(set_aside, 0), "cause"));
	take_releases(json_object_get(reply, "releases"), delivery);
	delivery->set_aside += json_array_size(set_aside);
	return 0;
}

static int send_all(sqlite3 *spool, CentralClient *central, const NodeStatus *node,
		    Delivery *delivery, Error *error)
{
	for (int64_t after_row = 0;;) {
		__attribute__((cleanup(spool_batch_clear))) SpoolBatch batch = { 0 };

		int r = spool ? spool_read_unsent(spool, after_row, REPORT_RECORDS_MAX, &batch,
						  error)
			      : 0;
		if (r >= 0)
			r = send_batch(central, node, &batch, delivery, error);
		if (r >= 0 && batch.count > 0)
			r = spool_mark_sent(spool, &batch, error);
		if (r < 0 || batch.count < REPORT_RECORDS_MAX)
			return r;
		after_row = batch.entries[batch.count - 1].row;
	}
}

int uplink_deliver(sqlite3 *spool, CentralClient *central, const NodeStatus *node,
		   Delivery *delivery, Error *error)
{
	Error ignored;

	*delivery = (Delivery){ 0 };
	int r = send_all(spool, central, node, delivery, error);
	if (spool)
		spool_count_unsent(spool, &delivery->unsent, &ignored);
	return r;
}

uint64_t uplink_backoff_usec(unsigned failures, double chance)
{
	double longest = fmin(ldexp(REPORT_INTERVAL_USEC, (int)failures - 1), BACKOFF_MAX_USEC);

	return failures == 0 ? 0 : (uint64_t)(longest * chance);
}
