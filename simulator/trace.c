#include "simulator/trace.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <zlib.h>

#include "common/memory.h"
#include "common/text.h"

#define LINE_SIZE (1 << 20) /* some sites list every core of a job on its line */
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

typedef struct Reader {
	gzFile file;
	const char *name;
	Trace *trace;
	size_t line;
	bool after_return;
	bool after_titles; /* some line has looked like a job */
} Reader;

/* Traces have fractions of a second and exponents, and write "unknown" as -1.00 or -2. */
static bool read_number(const char *text, int64_t *value)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end || text[strspn(text, "0123456789.eE+-")] || number > UINT32_MAX)
		return false;
	*value = number < 0 ? -1 : (int64_t)ceil(number);
	return true;
}

bool trace_parse_id(const char *text, char kind, int64_t *id)
{
	uint64_t number;

	if (tolower((unsigned char)text[0]) != kind)
		return read_number(text, id);
	if (!text_to_count(text + 1, 0, UINT32_MAX, &number))
		return false;
	*id = (int64_t)number;
	return true;
}

static int64_t read_id(Trace *trace, const char *text, char kind)
{
	int64_t id;

	if (trace_parse_id(text, kind, &id))
		return id;

	int64_t *name_id = MAP_ENSURE(&trace->ids, text, int64_t);
	if (*name_id == 0) {
		*name_id = TRACE_FIRST_NAME + (int64_t)trace->name_count;
		APPEND(trace->names, trace->name_count, map_key_of(name_id));
	}
	return *name_id;
}

static int parse_job(Trace *trace, char *line, TraceJob *job, Error *error)
{
	char *fields[SWF_FIELD_COUNT + 1];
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
	};

	for (char *field; count < SWF_FIELD_COUNT && (field = strtok_r(line, WHITESPACE, &line));)
		fields[++count] = field;
	if (count < SWF_FIELD_COUNT)
		return fail(
			error, -EINVAL,
			"the line has %zu field%s. A job has %d or more, with spaces between them, and a comment starts with \";\".",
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
	job->user = read_id(trace, fields[SWF_USER], 'u');
	job->group = read_id(trace, fields[SWF_GROUP], 'g');
	return 0;
}

static void parse_line(Reader *reader, char *line)
{
	TraceJob job = { .line = reader->line };
	Trace *trace = reader->trace;
	Error error;

	if (text_after(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	line += strspn(line, WHITESPACE);
	if (line[0] == '\0' || line[0] == ';' || line[0] == '#')
		return;

	/* Titles and headings above the first job do not count as unreadable lines. */
	int r = parse_job(trace, line, &job, &error);
	if (r >= 0 && !reader->after_titles)
		trace->unreadable_count = 0;
	reader->after_titles = reader->after_titles || r >= 0 || isdigit((unsigned char)line[0]);

	if (r >= 0)
		APPEND(trace->jobs, trace->job_count, job);
	else if (trace->unreadable_count++ == 0)
		error_format(&trace->first_unreadable, "%s:%zu: %s", reader->name, reader->line,
			     error.text);
}

/* Returns 1 for a line, which may end in LF, CR or both. Returns 0 at the end of the file. */
static int read_line(Reader *reader, char line[LINE_SIZE], Error *error)
{
	int byte = gzgetc(reader->file);
	size_t length = 0;

	if (byte == '\n' && reader->after_return)
		byte = gzgetc(reader->file);
	if (byte < 0)
		return 0;
	if (++reader->line > TRACE_LINES_MAX)
		return fail(error, -EFBIG, "the trace is over the limit of %d lines.",
			    TRACE_LINES_MAX);

	for (; byte >= 0 && byte != '\n' && byte != '\r'; byte = gzgetc(reader->file)) {
		if (byte == '\0' || length == LINE_SIZE - 1)
			return fail(
				error, -EILSEQ,
				"the line is UTF-16, binary or over %d MiB. A trace must be plain text, which may be gzipped.",
				LINE_SIZE >> 20);
		line[length++] = (char)byte;
	}
	line[length] = '\0';
	reader->after_return = byte == '\r';
	return 1;
}

static int read_lines(Reader *reader, Error *error)
{
	AUTO_FREE char *line = NEW(char, LINE_SIZE);
	const Trace *trace = reader->trace;
	int r, status;

	while ((r = read_line(reader, line, error)) > 0)
		parse_line(reader, line);

	/* A damaged file is reported first, because that also explains a broken line. */
	gzerror(reader->file, &status);
	if (status == Z_ERRNO)
		return fail_errno(error, -errno, "Cannot read %s", reader->name);
	if (status != Z_OK)
		return fail(error, -EBADMSG, "%s: the gzip data is damaged or cut short.",
			    reader->name);
	if (r < 0)
		return fail(error, r, "%s:%zu: %s", reader->name, reader->line, error->text);

	/* Such a file is in another format, and its few readable lines matched by chance. */
	if (trace->unreadable_count > trace->job_count)
		return fail(error, -EINVAL, "%s Of %zu lines, %zu cannot be read.",
			    trace->first_unreadable.text, reader->line, trace->unreadable_count);
	if (trace->job_count == 0)
		return fail(error, -ENODATA, "%s: the trace has no jobs.", reader->name);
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

	int r = read_lines(&(Reader){ .file = file, .name = name, .trace = loaded }, error);
	if (r < 0)
		return r;
	qsort(loaded->jobs, loaded->job_count, sizeof(TraceJob), compare_submissions);
	*trace = TAKE(loaded);
	return 0;
}

void trace_free(Trace *trace)
{
	map_clear(&trace->ids);
	free(trace->names);
	free(trace->jobs);
	free(trace);
}
