#include "cli/pool/query.h"

#include <errno.h>
#include <inttypes.h>

#include "common/log.h"

/* Reads a date in the local time zone, with or without a time of day. */
static bool parse_date(const char *text, uint64_t *usec)
{
	static const char *const formats[] = { "%Y-%m", "%F", "%F %R", "%F %T", "%FT%R", "%FT%T" };

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct tm date = { .tm_mday = 1, .tm_isdst = -1 };
		const char *end = strptime(text, formats[i], &date);
		if (!end || *end)
			continue;

		/* mktime turns 30 February into March. */
		int day = date.tm_mday;
		time_t seconds = mktime(&date);
		*usec = (uint64_t)seconds * USEC_PER_SEC;
		return seconds >= 0 && date.tm_mday == day;
	}
	return false;
}

static uint64_t parse_time(const Usage *usage, const char *option, const char *text)
{
	uint64_t usec;
	Error error;

	if (parse_date(text, &usec))
		return usec;
	if (duration_parse(text, &usec, &error) < 0)
		usage_fail(
			usage,
			"%s takes a date such as 2027-01-31, or a duration such as 7d, not \"%s\"",
			option, text);
	return usec_sub(now_usec(CLOCK_REALTIME), usec);
}

Period period_from_options(const Usage *usage, const PeriodOptions *options)
{
	Period period = {
		options->since ? parse_time(usage, "--since", options->since) : 0,
		options->until ? parse_time(usage, "--until", options->until) : END_OF_TIME_USEC,
	};

	if (period.until_usec <= period.since_usec)
		usage_fail(usage, "--until must be later than --since");
	return period;
}

int query_period(CentralClient *central, const char *path, Period period, json_t **reply,
		 Error *error)
{
	AUTO_FREE char *query = string_format("%ssince_usec=%" PRIu64 "&until_usec=%" PRIu64, path,
					      period.since_usec, period.until_usec);

	return central_call(central, query, NULL, reply, error);
}

int query_check_complete(const json_t *reply, Period period, Error *error)
{
	double complete_since_usec = json_number_at(reply, "complete_since_usec");

	if ((double)period.since_usec >= complete_since_usec)
		return 0;
	return fail(
		error, -ENODATA,
		"Central keeps only daily totals for the jobs that ended up to %s. KeepRecords= in its site.conf sets how long it keeps single jobs.",
		date_format(complete_since_usec / (double)USEC_PER_SEC).text);
}

int query_each_record(CentralClient *central, Period period, bool allow_incomplete,
		      RecordHandler handler, void *context, Error *error)
{
	for (json_int_t from_usec = 0;;) {
		AUTO_FREE char *path =
			from_usec > 0 ? string_format(PATH_RECORDS "?page_usec=%lld&", from_usec)
				      : string_copy(PATH_RECORDS "?");
		AUTO_JSON json_t *page = NULL;

		int r = query_period(central, path, period, &page, error);
		if (r >= 0 && query_check_complete(page, period, error) < 0) {
			if (!allow_incomplete)
				return -ENODATA;
			if (from_usec == 0)
				log_warning("%s", error->text);
		}

		const json_t *records = json_object_get(page, "records");
		for (size_t i = 0; r >= 0 && i < json_array_size(records); i++) {
			Record record;

			if (record_from_json(json_array_get(records, i), &record, error) < 0)
				return fail(error, -EBADMSG,
					    "Central sent a record that is not valid: %s",
					    error->text);
			r = handler(context, &record, error);
		}

		from_usec = json_integer_value(json_object_get(page, "next_page_usec"));
		if (r < 0 || from_usec == 0)
			return r;
	}
}
