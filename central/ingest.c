#include "central/ingest.h"

#include <errno.h>

#include "common/wire.h"

/* A huge number or a NUL in one record is for that record to answer for, not the whole report. */
#define LENIENT (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static int ingest_record(Store *store, const json_t *records, size_t index, Moment moment,
			 json_t *set_aside, Error *error)
{
	const json_t *json = json_array_get(records, index);
	Record record;
	Error cause;

	if (record_from_json(json, &record, &cause) >= 0)
		return store_add_record(store, &record, moment, error);

	AUTO_FREE char *text = allocated(json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY));
	json_array_append_new(
		set_aside, json_pack("{sI ss}", "index", (json_int_t)index, "cause", cause.text));
	return store_set_aside(store, text, cause.text, moment, error);
}

int ingest_report(Store *store, const char *text, size_t length, Moment moment, json_t **reply,
		  Error *error)
{
	json_error_t syntax;
	AUTO_JSON json_t *report =
		json_loadb(text, length, LENIENT | JSON_REJECT_DUPLICATES, &syntax);
	AUTO_JSON json_t *set_aside = allocated(json_array());

	if (!report)
		return fail(error, -EBADMSG, "The report is not JSON: %s at byte %d", syntax.text,
			    syntax.position);

	const json_t *records = json_object_get(report, "records");
	size_t count = json_array_size(records);
	if (!json_is_array(records))
		return fail(error, -EBADMSG, "The report has no \"records\" array");
	if (count > REPORT_RECORDS_MAX)
		return fail(error, -E2BIG, "The report has %zu records, over the limit of %d",
			    count, REPORT_RECORDS_MAX);

	int r = database_run(store_database(store), "BEGIN IMMEDIATE", error);
	for (size_t i = 0; r >= 0 && i < count; i++)
		r = ingest_record(store, records, i, moment, set_aside, error);
	r = database_finish(store_database(store), r, error);
	if (r < 0)
		return r;

	*reply = allocated(json_pack("{sI sO}", "accepted",
				     (json_int_t)(count - json_array_size(set_aside)), "set_aside",
				     set_aside));
	return 0;
}
