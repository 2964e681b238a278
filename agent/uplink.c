#include "agent/uplink.h"

#include <errno.h>

#include "agent/spool.h"
#include "common/http.h"
#include "common/log.h"
#include "common/wire.h"

static char *compose_report(const SpoolBatch *batch)
{
	json_t *records = allocated(json_array());

	/* A row that is no longer JSON goes as null. Central sets it aside and takes the rest. */
	for (size_t i = 0; i < batch->count; i++) {
		json_t *record = json_loads(batch->entries[i].text, 0, NULL);
		json_array_append_new(records, record ? record : json_null());
	}

	AUTO_JSON json_t *report = allocated(json_pack("{so}", "records", records));
	return json_to_text(report);
}

static int send_batch(const char *socket_path, const SpoolBatch *batch, Delivery *delivery,
		      Error *error)
{
	AUTO_FREE char *report = compose_report(batch);
	AUTO_JSON json_t *reply = NULL;

	int r = http_call(socket_path, PATH_REPORTS, report, &reply, error);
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
	delivery->sent += batch->count;
	delivery->set_aside += json_array_size(set_aside);
	return 0;
}

static int send_all(sqlite3 *spool, const char *socket_path, Delivery *delivery, Error *error)
{
	for (int64_t after_row = 0;;) {
		__attribute__((cleanup(spool_batch_clear))) SpoolBatch batch = { 0 };

		int r = spool_read_unsent(spool, after_row, REPORT_RECORDS_MAX, &batch, error);
		if (r >= 0)
			r = send_batch(socket_path, &batch, delivery, error);
		if (r >= 0 && batch.count > 0)
			r = spool_mark_sent(spool, &batch, error);
		if (r < 0 || batch.count < REPORT_RECORDS_MAX)
			return r;
		after_row = batch.entries[batch.count - 1].row;
	}
}

int uplink_deliver(sqlite3 *spool, const char *socket_path, Delivery *delivery, Error *error)
{
	Error ignored;

	*delivery = (Delivery){ 0 };
	int r = send_all(spool, socket_path, delivery, error);
	spool_count_unsent(spool, &delivery->unsent, &ignored);
	return r;
}
