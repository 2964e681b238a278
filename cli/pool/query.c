#include "cli/pool/query.h"

#include <errno.h>
#include <inttypes.h>

#include "common/log.h"

/* A local date, with or without a time of day. */
static bool parse_date(const char *text, uint64_t *usec)
{
	static const char *const forms[] = { "%Y-%m", "%F", "%F %R", "%F %T", "%FT%R", "%FT%T" };

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		struct tm date = { .tm_mday = 1, .tm_isdst = -1 };
		const char *end = strptime(text, forms[i], &date);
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

static uint64_t parse_moment(const Usage *usage, const char *option, const char *text)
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
		options->since ? parse_moment(usage, "--since", options->since) : 0,
		options->until ? parse_moment(usage, "--until", options->until) : END_OF_TIME_USEC,
	};

	if (period.until_usec <= period.since_usec)
		usage_fail(usage, "--until must be later than --since");
	return period;
}

int central_get_period(CentralClient *central, const char *path, Period period, json_t **reply,
		       Error *error)
{
	AUTO_FREE char *query = string_format("%ssince_usec=%" PRIu64 "&until_usec=%" PRIu64, path,
					      period.since_usec, period.until_usec);

	return central_call(central, query, NULL, reply, error);
}

int central_check_complete(const json_t *reply, Period period, Error *error)
{
	double horizon_usec = json_number_at(reply, "complete_since_usec");

	if ((double)period.since_usec >= horizon_usec)
		return 0;
	return fail(error, -ENODATA,
		    "Of jobs that ended up to %s, central keeps only daily totals (KeepRecords=).",
		    date_format(horizon_usec / (double)USEC_PER_SEC).text);
}

static int handle_page(const json_t *page, RecordHandler handler, void *context, Error *error)
{
	const json_t *records = json_object_get(page, "records");
	Record record;
	int r = 0;

	for (size_t i = 0; r >= 0 && i < json_array_size(records); i++) {
		if (record_from_json(json_array_get(records, i), &record, error) < 0)
			return fail(error, -EBADMSG, "Central sent a bad record: %s", error->text);
		r = handler(context, &record, error);
	}
	return r;
}

int central_each_record(CentralClient *central, Period period, bool partial, RecordHandler handler,
			void *context, Error *error)
{
	for (json_int_t from_usec = 0;;) {
		AUTO_FREE char *path =
			from_usec > 0 ? string_format(PATH_RECORDS "?page_usec=%lld&", from_usec)
				      : string_copy(PATH_RECORDS "?");
		AUTO_JSON json_t *page = NULL;

		int r = central_get_period(central, path, period, &page, error);
		if (r >= 0 && central_check_complete(page, period, error) < 0) {
			if (!partial)
				return -ENODATA;
			if (from_usec == 0)
				log_warning("%s", error->text);
		}
		if (r >= 0)
			r = handle_page(page, handler, context, error);

		from_usec = json_integer_value(json_object_get(page, "next_page_usec"));
		if (r < 0 || from_usec == 0)
			return r;
	}
}
