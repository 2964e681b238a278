#include "simulator/trace.h"

#include <errno.h>
#include <math.h>
#include <zlib.h>

#include "common/memory.h"
#include "common/text.h"

#define LINE_SIZE (64 << 10)
#define UTF8_BOM "\xef\xbb\xbf"

/* Numbered from 1, as the format's definition does. */
enum {
	SWF_SUBMIT_TIME = 2,
	SWF_RUN_TIME = 4,
	SWF_ALLOCATED_PROCESSORS = 5,
	SWF_REQUESTED_PROCESSORS = 8,
	SWF_STATUS = 11,
	SWF_USER = 12,
	SWF_GROUP = 13,
	SWF_FIELD_COUNT = 18,
};

DEFINE_AUTO(struct gzFile_s, gzclose);

/* Some traces have fractions of a second, and some write "unknown" as -1.00. */
static bool read_number(const char *text, int64_t *value)
{
	bool negative = text[0] == '-';
	double number;

	const char *end = text_read_decimal(text + negative, &number);
	if (!end || *end || (negative ? number != 1 : number > UINT32_MAX))
		return false;
	*value = negative ? -1 : (int64_t)ceil(number);
	return true;
}

static int parse_job(char *line, TraceJob *job, Error *error)
{
	char *fields[SWF_FIELD_COUNT + 1], *position = NULL;
	size_t count = 0;
	int64_t requested;
	const struct {
		int field;
		const char *name;
		int64_t *value;
	} wanted[] = {
		{ SWF_SUBMIT_TIME, "submit time", &job->submit_seconds },
		{ SWF_RUN_TIME, "run time", &job->run_seconds },
		{ SWF_ALLOCATED_PROCESSORS, "allocated processors", &job->cores },
		{ SWF_REQUESTED_PROCESSORS, "requested processors", &requested },
		{ SWF_STATUS, "status", &job->status },
		{ SWF_USER, "user", &job->user },
		{ SWF_GROUP, "group", &job->group },
	};

	for (char *field = strtok_r(line, WHITESPACE, &position); field;
	     field = strtok_r(NULL, WHITESPACE, &position))
		if (++count <= SWF_FIELD_COUNT)
			fields[count] = field;
	if (count != SWF_FIELD_COUNT)
		return fail(
			error, -EINVAL,
			"the line has %zu field%s. A job has %d, with spaces between them, and a comment starts with \";\".",
			count, plural_s(count), SWF_FIELD_COUNT);

	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (!read_number(fields[wanted[i].field], wanted[i].value))
			return fail(
				error, -EINVAL,
				"field %d (%s) is \"%.64s\". It must be a number from 0 to %u, or -1 for unknown.",
				wanted[i].field, wanted[i].name, fields[wanted[i].field],
				UINT32_MAX);
	if (job->cores <= 0)
		job->cores = requested;
	return 0;
}

static int take_line(Trace *trace, char *line, size_t number, bool last, Error *error)
{
	TraceJob job = { .line = number };

	if (number > TRACE_LINES_MAX)
		return fail(error, -EFBIG, "the trace is over the limit of %d lines.",
			    TRACE_LINES_MAX);
	if (!last && !strchr(line, '\n'))
		return fail(
			error, -EILSEQ,
			"the line is UTF-16, binary or over %d KiB. A trace is plain text, or gzipped.",
			LINE_SIZE >> 10);

	if (number == 1 && text_after(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	line += strspn(line, WHITESPACE);
	if (line[0] == '\0' || line[0] == ';')
		return 0;

	int r = parse_job(line, &job, error);
	if (r < 0)
		return r;
	APPEND(trace->jobs, trace->job_count, job);
	return 0;
}

static int read_lines(gzFile file, const char *name, Trace *trace, Error *error)
{
	AUTO_FREE char *line = NEW(char, LINE_SIZE);
	size_t number = 0;
	int r = 0, status;

	while (r >= 0 && gzgets(file, line, LINE_SIZE))
		r = take_line(trace, line, ++number, gzeof(file), error);

	/* Damage comes first, since it also explains a broken line. */
	gzerror(file, &status);
	if (status == Z_ERRNO)
		return fail_errno(error, -errno, "Cannot read %s", name);
	if (status != Z_OK)
		return fail(error, -EBADMSG, "%s: the gzip data is damaged or cut short.", name);
	if (r < 0)
		return fail(error, r, "%s:%zu: %s", name, number, error->text);
	if (trace->job_count == 0)
		return fail(error, -ENODATA, "%s: the trace has no jobs.", name);
	return 0;
}

static int compare_submissions(const void *left, const void *right)
{
	const TraceJob *a = left, *b = right;

	if (a->submit_seconds != b->submit_seconds)
		return a->submit_seconds < b->submit_seconds ? -1 : 1;
	return (a->line > b->line) - (a->line < b->line);
}

int trace_read(const char *path, Trace **trace, Error *error)
{
	bool piped = text_equal(path, "-");
	const char *name = piped ? "standard input" : path;
	AUTO(trace_free) Trace *loaded = NEW(Trace, 1);

	AUTO(gzclose) gzFile file = piped ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
	if (!file)
		return fail_errno(error, -errno, "Cannot read %s", name);

	int r = read_lines(file, name, loaded, error);
	if (r < 0)
		return r;
	qsort(loaded->jobs, loaded->job_count, sizeof(TraceJob), compare_submissions);
	*trace = TAKE(loaded);
	return 0;
}

void trace_free(Trace *trace)
{
	free(trace->jobs);
	free(trace);
}
