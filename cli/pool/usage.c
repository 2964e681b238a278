/* cgquota usage: shows the usage that central has recorded, as totals or job by job. */
#include <inttypes.h>
#include <math.h>

#include "cli/pool/commands.h"
#include "cli/pool/query.h"
#include "common/log.h"
#include "common/text.h"
#include "display/view.h"

static const Column total_columns[] = {
	{ "NAME", "name", CELL_TEXT },
	{ "JOBS", "jobs", CELL_COUNT },
	{ "CPU HOURS", "cpu_seconds", CELL_HOURS },
	{ "ALLOCATED CORE-HOURS", "allocated_core_seconds", CELL_HOURS },
	{ "CHARGED CORE-HOURS", "charged_core_seconds", CELL_HOURS },
	{ 0 },
};

static const Column job_columns[] = {
	{ "JOB", "name", CELL_ID },
	{ "HTCONDOR", "scheduler_job", CELL_ID },
	{ "USER", "user", CELL_TEXT },
	{ "GROUP", "group", CELL_TEXT },
	{ "STARTED", "started", CELL_DATE },
	{ "CPUS", "cpus", CELL_COUNT },
	{ "WALL", "wall_seconds", CELL_SECONDS },
	{ "CPU", "cpu_seconds", CELL_SECONDS },
	{ "ALLOCATED", "allocated_core_seconds", CELL_SECONDS },
	{ "CHARGED", "charged_core_seconds", CELL_SECONDS },
	{ "END", "end_reason", CELL_STATE },
	{ 0 },
};

static const Column set_aside_columns[] = {
	{ "RECEIVED", "received", CELL_DATE },
	{ "FROM", "sender", CELL_TEXT },
	{ "CAUSE", "cause", CELL_SENTENCE },
	{ 0 },
};

static void warn_if_rounded(const json_t *view, const char *key, uint64_t asked_usec)
{
	double seconds = json_number_at(view, key);

	if (asked_usec < END_OF_TIME_USEC && fabs(seconds - usec_to_seconds(asked_usec)) > 0.001)
		log_warning("Central keeps only whole UTC days of that time, so this is %s %s.",
			    key, date_format(seconds).text);
}

static int show_totals(CentralClient *central, const char *by, Period period, const Format *format,
		       Error *error)
{
	AUTO_FREE char *path = string_format(PATH_USAGE "?by=%s&", by);
	AUTO_JSON json_t *view = NULL;

	int r = query_period(central, path, period, &view, error);
	if (r < 0)
		return r;

	warn_if_rounded(view, "since", period.since_usec);
	warn_if_rounded(view, "until", period.until_usec);
	print_view(format, view, "rows", total_columns);
	return 0;
}

static int add_job(void *listing, const Record *record, Error *error)
{
	AUTO_FREE char *name = string_format("%s/%" PRIu64, record->node, record->id);
	AUTO_JSON json_t *row =
		allocated(json_pack("{ss ss si}", "name", name, "node", record->node, "jobs", 1));

	json_object_update_new(row, record_to_view(record));
	listing_add(listing, row);
	return 0;
}

static int show_jobs(CentralClient *central, Period period, const Format *format, Error *error)
{
	AUTO_LISTING Listing listing = { format, .columns = job_columns };

	int r = query_each_record(central, period, true, add_job, &listing, error);
	if (r >= 0)
		listing_end(&listing);
	return r;
}

static int show_set_aside(CentralClient *central, const Format *format, Error *error)
{
	AUTO_JSON json_t *view = NULL;

	int r = central_call(central, PATH_SET_ASIDE, NULL, &view, error);
	if (r >= 0)
		print_view(format, view, "rows", set_aside_columns);
	return r;
}

int usage_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_CENTRAL_CLIENT CentralClient central = { 0 };
	PeriodOptions times = { 0 };
	const char *by = NULL;
	bool set_aside = false;
	Format format = { 0 };

	usage->options = (const Option[]){
		{ "by", "group|user|node|job",
		  "print one row for each group, user, node or job (default: group)", .text = &by },
		PERIOD_OPTIONS(&times),
		{ "set-aside", NULL, "list the records that central could not use, and why",
		  .flag = &set_aside },
		CENTRAL_OPTIONS(&central),
		FORMAT_OPTIONS(&format),
		{ 0 },
	};
	usage->example = "cgquota usage --by user --since 2027-01 --until 2027-04\n"
			 "cgquota usage --by job --since 24h --csv >jobs.csv";
	options_parse(usage, argc, argv);
	format_check(&format, usage);

	if (set_aside && (by || times.since || times.until))
		usage_fail(usage, "--set-aside cannot be used with --by, --since or --until");
	if (set_aside)
		return show_set_aside(&central, &format, error);

	Period period = period_from_options(usage, &times);
	if (by && text_equal(by, "job"))
		return show_jobs(&central, period, &format, error);
	if (by && !text_equal(by, "group") && !text_equal(by, "user") && !text_equal(by, "node"))
		usage_fail(usage, "--by takes group, user, node or job, not \"%s\"", by);
	return show_totals(&central, by ? by : "group", period, &format, error);
}
