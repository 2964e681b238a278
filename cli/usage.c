#include <inttypes.h>

#include "cli/commands.h"
#include "cli/table.h"
#include "common/http.h"
#include "common/text.h"
#include "common/wire.h"

static const Column columns[] = {
	{ "NAME", "name", CELL_TEXT },
	{ "JOBS", "jobs", CELL_COUNT },
	{ "CPU HOURS", "cpu_seconds", CELL_HOURS },
	{ "ALLOCATED CORE-HOURS", "allocated_core_seconds", CELL_HOURS },
	{ "CHARGED CORE-HOURS", "charged_core_seconds", CELL_HOURS },
	{ 0 },
};

/* A local date, with or without a time of day. */
static bool parse_date(const char *text, uint64_t *usec)
{
	static const char *const forms[] = { "%F", "%F %R", "%F %T", "%FT%R", "%FT%T" };

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		struct tm date = { .tm_isdst = -1 };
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

static uint64_t parse_since(const Usage *usage, const char *text)
{
	uint64_t usec;
	Error error;

	if (parse_date(text, &usec))
		return usec;
	if (duration_parse(text, &usec, &error) < 0)
		usage_fail(
			usage,
			"--since takes a date such as 2027-01-31, or a duration such as 7d, not \"%s\"",
			text);
	return usec_sub(now_usec(CLOCK_REALTIME), usec);
}

int usage_main(Usage *usage, int argc, char **argv)
{
	const char *by = "group", *since = NULL, *central = CENTRAL_SOCKET;
	AUTO_JSON json_t *view = NULL;
	Format format = { 0 };
	Error error;

	usage->options = (const Option[]){
		{ "by", "WHAT", "group (the default), user, node or job", .text = &by },
		{ "since", "WHEN", "a date such as 2027-01-31, or a duration back from now",
		  .text = &since },
		CENTRAL_OPTION(&central),
		JSON_OPTION(&format.json),
		CSV_OPTION(&format.csv),
		{ 0 },
	};
	usage->example = "cgquota usage --by user --since 7d";
	options_parse(usage, argc, argv);
	format_check(&format, usage);
	if (!text_equal(by, "group") && !text_equal(by, "user") && !text_equal(by, "node") &&
	    !text_equal(by, "job"))
		usage_fail(usage, "--by takes group, user, node or job, not \"%s\"", by);

	AUTO_FREE char *path = string_format(PATH_USAGE "?by=%s&since_usec=%" PRIu64, by,
					     since ? parse_since(usage, since) : 0);
	int r = http_call(central, path, NULL, &view, &error);
	if (r >= 0)
		print_view(&format, view, columns, json_object_get(view, "rows"));
	return conclude(r, &error);
}
