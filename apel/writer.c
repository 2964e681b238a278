#include "apel/writer.h"

#include <ctype.h>
#include <inttypes.h>

#include "os/file.h"

/* APEL's own client puts this many records in a message. */
#define MESSAGE_RECORDS 1000

bool apel_parse_benchmark(const char *text, ApelSite *site)
{
	static const char *const benchmarks[] = { "hepscore23", "hepspec", "si2k" };

	for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
		const char *rest = text_after_any_case(text, benchmarks[i]);

		if (rest && *rest == '=') {
			site->benchmark = benchmarks[i];
			rest = text_read_decimal(rest + 1, &site->score);
			return rest && !*rest && site->score >= 0.001 && site->score < 1e7;
		}
	}
	return false;
}

static FILE *open_message(ApelWriter *writer)
{
	if (!writer->out) {
		writer->out = writer->folder ? text_stream_open(&writer->message) : stdout;
		fputs(writer->is_summary ? "APEL-summary-job-message: v0.2\n"
					 : "APEL-individual-job-message: v0.3\n",
		      writer->out);
	}
	return writer->out;
}

static int save_message(ApelWriter *writer, Error *error)
{
	if (!writer->folder || !writer->out)
		return 0;

	AUTO_FREE char *text = text_stream_close(&writer->message);
	AUTO_FREE char *path = string_format("%s/cgquota-%" PRIu64 "-%06zu", writer->folder,
					     writer->started_usec, ++writer->file_count);

	writer->out = NULL;
	return file_replace(path, text, 0, error);
}

static int end_record(ApelWriter *writer, Error *error)
{
	fputs("%%\n", writer->out);
	return ++writer->record_count % MESSAGE_RECORDS == 0 ? save_message(writer, error) : 0;
}

/* APEL ends a record at "%%", even inside a value, and has no way to escape it. */
static void write_text(FILE *out, const char *key, const char *text)
{
	char value[NAME_SIZE];

	TEXT_COPY(value, text);
	for (char *c = value; (c = strchr(c, '%'));)
		*c = '_';
	fprintf(out, "%s: %s\n", key, value);
}

static void write_count(FILE *out, const char *key, uint64_t count)
{
	fprintf(out, "%s: %" PRIu64 "\n", key, count);
}

/* Atlas.Prod is the group /atlas/prod of the virtual organisation atlas. */
static void write_group(FILE *out, const char *group)
{
	AUTO_FREE char *path = string_format("/%s", group);

	if (text_equal(group, NO_GROUP))
		return;
	for (char *c = path; *c; c++)
		*c = (char)(*c == '.' ? '/' : tolower((unsigned char)*c));

	AUTO_FREE char *organisation = allocated(strndup(path + 1, strcspn(path + 1, "/")));
	write_text(out, "VO", organisation);
	write_text(out, "VOGroup", path);
}

/* Writes the fields that jobs and summaries share. APEL takes WallDuration times Processors as the
 * allocated time, and CpuDuration as the used time. */
static void write_common_fields(FILE *out, const ApelSite *site, const char *group, uint64_t cpus)
{
	write_text(out, "Site", site->name);
	write_text(out, "SubmitHost", site->submit_host);
	write_group(out, group);
	write_text(out, "InfrastructureType", "grid");
	write_text(out, "ServiceLevelType", site->benchmark);
	fprintf(out, "ServiceLevel: %.3f\n", site->score);
	write_count(out, "NodeCount", 1);
	write_count(out, "Processors", cpus);
}

static uint64_t whole_seconds(uint64_t usec)
{
	return (usec + USEC_PER_SEC / 2) / USEC_PER_SEC;
}

int apel_write_job(ApelWriter *writer, const Record *record, Error *error)
{
	FILE *out = open_message(writer);
	AUTO_FREE char *id = string_format("%" PRIu64 "@%s", record->id, record->node);

	write_common_fields(out, &writer->site, record->group, record->cpus);
	write_text(out, "MachineName", record->node);
	write_text(out, "LocalJobId", id);
	write_text(out, "LocalUserId", record->user);
	write_count(out, "WallDuration", whole_seconds(record->wall_usec));
	write_count(out, "CpuDuration", whole_seconds(record->cpu_usec));
	write_count(out, "StartTime", record->started_usec / USEC_PER_SEC);
	write_count(out, "EndTime", record_ended_usec(record) / USEC_PER_SEC);
	write_count(out, "MemoryReal", record->peak_memory_bytes / 1024);
	return end_record(writer, error);
}

int apel_write_summary(ApelWriter *writer, const json_t *row, Error *error)
{
	FILE *out = open_message(writer);
	struct tm month = { 0 };

	gmtime_r(&(time_t){ (time_t)json_count_at(row, "first_end") }, &month);
	write_common_fields(out, &writer->site, json_text_at(row, "group"),
			    json_count_at(row, "cpus"));
	fprintf(out, "Month: %d\nYear: %d\n", month.tm_mon + 1, month.tm_year + 1900);
	write_count(out, "EarliestEndTime", json_count_at(row, "first_end"));
	write_count(out, "LatestEndTime", json_count_at(row, "last_end"));
	write_count(out, "WallDuration", json_count_at(row, "wall_seconds"));
	write_count(out, "CpuDuration", json_count_at(row, "cpu_seconds"));
	write_count(out, "NumberOfJobs", json_count_at(row, "jobs"));
	return end_record(writer, error);
}

int apel_writer_finish(ApelWriter *writer, Error *error)
{
	/* Standard output gets the header even if there is no record. */
	if (!writer->folder)
		open_message(writer);
	return save_message(writer, error);
}

void apel_writer_clear(ApelWriter *writer)
{
	if (writer->folder && writer->out)
		free(text_stream_close(&writer->message));
}
