/* cgquota export apel: gets finished jobs from central, and writes them as APEL records. */
#include "apel/writer.h"
#include "cli/pool/commands.h"
#include "cli/pool/query.h"

typedef struct Export {
	Period period;
	ApelWriter *writer;
} Export;

static int add_job(void *context, const Record *record, Error *error)
{
	Export *export = context;

	if (record->state != JOB_FINISHED || record->end_reason == END_REFUSED ||
	    record_ended_usec(record) >= export->period.until_usec)
		return 0;
	return apel_write_job(export->writer, record, error);
}

static int add_summaries(CentralClient *central, Export *export, Error *error)
{
	AUTO_JSON json_t *reply = NULL;

	int r = query_period(central, PATH_SUMMARY "?", export->period, &reply, error);
	/* APEL would replace the month's correct totals with the incomplete ones. */
	if (r >= 0)
		r = query_check_complete(reply, export->period, error);

	const json_t *rows = json_object_get(reply, "rows");
	for (size_t i = 0; r >= 0 && i < json_array_size(rows); i++)
		r = apel_write_summary(export->writer, json_array_get(rows, i), error);
	return r;
}

/* APEL counts months in UTC. If `text` is NULL, this returns the current month. */
static Period parse_month(const Usage *usage, const char *text)
{
	struct tm date = { 0 };

	if (text) {
		const char *end = strptime(text, "%Y-%m", &date);
		if (!end || *end || date.tm_year < 70)
			usage_fail(usage, "--month takes a month such as 2027-01, not \"%s\"",
				   text);
	} else {
		gmtime_r(&(time_t){ time(NULL) }, &date);
	}

	struct tm first = { .tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = 1 };
	struct tm next = first;
	next.tm_mon++;
	return (Period){ (uint64_t)timegm(&first) * USEC_PER_SEC,
			 (uint64_t)timegm(&next) * USEC_PER_SEC };
}

int export_apel_main(Usage *usage, int argc, char **argv, Error *error)
{
	__attribute__((cleanup(apel_writer_clear)))
	ApelWriter writer = { .started_usec = now_usec(CLOCK_REALTIME) };
	Export export = { .writer = &writer };
	AUTO_CENTRAL_CLIENT CentralClient central = { 0 };
	const char *month = NULL, *benchmark = NULL;
	ApelSite *site = &writer.site;
	PeriodOptions times = { 0 };

	usage->options = (const Option[]){
		{ "site", "NAME", "the site's name in APEL", .text = &site->name },
		{ "benchmark", "KIND=SCORE",
		  "the score of one core; KIND is hepscore23, hepspec or si2k",
		  .text = &benchmark },
		{ "submit-host", "NAME",
		  "a name for this pool, if the site has several (default: the site's name)",
		  .text = &site->submit_host },
		{ "summary", NULL, "export the totals of a month, not a record for each job",
		  .flag = &writer.is_summary },
		{ "month", "YYYY-MM",
		  "export the jobs that ended in this month (default: the current month)",
		  .text = &month },
		PERIOD_OPTIONS(&times),
		{ "out", "FOLDER",
		  "write to files in this folder, with up to 1,000 records in each",
		  .text = &writer.folder },
		CENTRAL_OPTIONS(&central),
		{ 0 },
	};
	usage->example =
		"cgquota export apel --site MY-SITE --benchmark hepscore23=15.3 --summary\n"
		"cgquota export apel --site MY-SITE --benchmark hepspec=12 --since 2d";
	options_parse(usage, argc, argv);

	bool has_times = times.since || times.until;
	if (!site->name || !site->name[0] || !benchmark)
		usage_fail(usage, "APEL needs --site and --benchmark");
	if (has_times && (month || writer.is_summary))
		usage_fail(usage, "--since and --until cannot be used with --month or --summary");
	if (!apel_parse_benchmark(benchmark, site))
		usage_fail(
			usage,
			"--benchmark takes hepscore23, hepspec or si2k and the score of one core, such as hepscore23=15.3");
	site->submit_host = site->submit_host ? site->submit_host : site->name;
	export.period = has_times ? period_from_options(usage, &times) : parse_month(usage, month);

	int r = writer.is_summary ? add_summaries(&central, &export, error)
				  : query_each_record(&central, export.period, false, add_job,
						      &export, error);
	return r < 0 ? r : apel_writer_finish(&writer, error);
}
