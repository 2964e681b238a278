#include <inttypes.h>

#include "apel/format.h"
#include "cli/commands.h"
#include "cli/pool/query.h"
#include "common/text.h"
#include "os/file.h"

/* As APEL's own client sends them. */
#define MESSAGE_RECORDS 1000

typedef struct Export {
	ApelSite site;
	Period period;
	const char *folder; /* NULL for one message on standard output */
	const char *header;
	uint64_t began_usec;

	FILE *message; /* NULL between two */
	char *text;
	size_t size, records, messages;
} Export;

static void export_clear(Export *export)
{
	if (export->message && export->folder)
		fclose(export->message);
	free(export->text);
}

static FILE *open_message(Export *export)
{
	if (!export->message) {
		export->message = export->folder
					  ? allocated(open_memstream(&export->text, &export->size))
					  : stdout;
		fputs(export->header, export->message);
	}
	return export->message;
}

static int save_message(Export *export, Error *error)
{
	if (!export->folder || !export->message)
		return 0;

	fclose(TAKE(export->message));
	AUTO_FREE char *text = TAKE(export->text);
	AUTO_FREE char *path = string_format("%s/cgquota-%" PRIu64 "-%06zu", export->folder,
					     export->began_usec, ++export->messages);
	return file_replace(path, text, 0, error);
}

static int count_record(Export *export, Error *error)
{
	return ++export->records % MESSAGE_RECORDS == 0 ? save_message(export, error) : 0;
}

static int add_job(void *context, const Record *record, Error *error)
{
	Export *export = context;

	if (record->state != JOB_FINISHED || record->end_reason == END_REFUSED ||
	    record_ended_usec(record) >= export->period.until_usec)
		return 0;
	apel_write_job(open_message(export), &export->site, record);
	return count_record(export, error);
}

static int add_summaries(CentralClient *central, Export *export, Error *error)
{
	AUTO_JSON json_t *reply = NULL;

	int r = central_get_period(central, PATH_SUMMARY "?", export->period, &reply, error);
	/* APEL would replace the month's true figures with the smaller ones. */
	if (r >= 0)
		r = central_check_complete(reply, export->period, error);

	const json_t *rows = json_object_get(reply, "rows");
	for (size_t i = 0; r >= 0 && i < json_array_size(rows); i++) {
		apel_write_summary(open_message(export), &export->site, json_array_get(rows, i));
		r = count_record(export, error);
	}
	return r;
}

/* In UTC, as APEL counts them. NULL is the present one. */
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

static void parse_benchmark(const Usage *usage, const char *text, ApelSite *site)
{
	static const char *const benchmarks[] = { "hepscore23", "hepspec", "si2k" };

	for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
		const char *rest = text_after_any_case(text, benchmarks[i]);

		rest = rest && *rest == '=' ? text_read_decimal(rest + 1, &site->score) : NULL;
		site->benchmark = benchmarks[i];
		if (rest && !*rest && site->score >= 0.001 && site->score < 1e7)
			return;
	}
	usage_fail(
		usage,
		"--benchmark takes hepscore23, hepspec or si2k and a core's score, as in hepscore23=15.3");
}

int export_apel_main(Usage *usage, int argc, char **argv)
{
	__attribute__((cleanup(export_clear)))
	Export export = { .began_usec = now_usec(CLOCK_REALTIME) };
	AUTO_CENTRAL_CLIENT CentralClient central = { 0 };
	const char *month = NULL, *benchmark = NULL;
	ApelSite *site = &export.site;
	PeriodOptions times = { 0 };
	bool summary = false;
	Error error;

	usage->options = (const Option[]){
		{ "site", "NAME", "the site's name in APEL", .text = &site->name },
		{ "benchmark", "KIND=SCORE", "what one core scores, in hepscore23, hepspec or si2k",
		  .text = &benchmark },
		{ "submit-host", "NAME", "tells this pool from the site's others (the site's name)",
		  .text = &site->submit_host },
		{ "summary", NULL, "a month's sums, in place of a record for each job",
		  .flag = &summary },
		{ "month", "YYYY-MM", "the jobs that ended then (this month)", .text = &month },
		PERIOD_OPTIONS(&times),
		{ "out", "FOLDER", "write files of 1,000 records there", .text = &export.folder },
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
	if (has_times && (month || summary))
		usage_fail(usage, "--since and --until go with neither --month nor --summary");
	parse_benchmark(usage, benchmark, site);
	site->submit_host = site->submit_host ? site->submit_host : site->name;
	export.period = has_times ? period_from_options(usage, &times) : parse_month(usage, month);
	export.header = summary ? APEL_SUMMARY_HEADER : APEL_JOBS_HEADER;

	int r = summary ? add_summaries(&central, &export, &error)
			: central_each_record(&central, export.period, false, add_job, &export,
					      &error);
	if (r >= 0 && !export.folder)
		open_message(&export);
	return conclude(r < 0 ? r : save_message(&export, &error), &error);
}
