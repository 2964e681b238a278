#include "policy/inifile.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"

#define UTF8_BOM "\xef\xbb\xbf"

typedef struct Reader {
	char *rest;
	unsigned line;
	const IniHandlers *handlers;
	void *context;
	int result;
	Error *error;
} Reader;

static char *next_line(Reader *reader)
{
	char *line = reader->rest;
	char *end = line + strcspn(line, "\r\n");

	reader->rest = end;
	if (*end)
		reader->rest += text_after(end, "\r\n") ? 2 : 1;
	*end = '\0';
	reader->line++;
	return text_strip(line);
}

static int take_header(Reader *reader, char *header)
{
	char *close = strchr(header, ']');

	if (!close || !strchr("#;", *text_strip(close + 1)))
		return fail(reader->error, -EINVAL,
			    "a section header stands alone on its line, as in [Group Atlas].");
	*close = '\0';
	return reader->handlers->section(reader->context, reader->line, text_strip(header + 1),
					 reader->error);
}

/* Headers are kept from inih, which cuts them at 49 bytes and drops a section without keys. */
static char *feed_line(char *buffer, int size, void *stream)
{
	Reader *reader = stream;

	if (*reader->rest == '\0' || reader->result < 0)
		return NULL;

	char *line = next_line(reader);
	if (line[0] == '[') {
		reader->result = take_header(reader, line);
		line[0] = '\0';
	}
	snprintf(buffer, (size_t)size, "%s\n", line);
	return buffer;
}

static int take_assignment(void *stream, const char *section, const char *key, const char *value)
{
	Reader *reader = stream;
	AUTO_FREE char *copy = string_copy(value);
	char *unquoted = copy;
	size_t length = strlen(copy);

	if (length >= 2 && strchr("\"'", copy[0]) && copy[length - 1] == copy[0]) {
		copy[length - 1] = '\0';
		unquoted = text_strip(copy + 1);
	}
	reader->result = reader->handlers->assignment(reader->context, reader->line, key, unquoted,
						      reader->error);
	return reader->result >= 0;
}

static int read_text(const char *path, char **text, Error *error)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return fail_errno(error, -errno, "Cannot read %s", path);

	*text = NEW(char, INI_FILE_SIZE_MAX + 2);
	size_t length = fread(*text, 1, INI_FILE_SIZE_MAX + 1, file);
	int r = ferror(file) ? fail_errno(error, -errno, "Cannot read %s", path) : 0;
	fclose(file);
	if (r < 0)
		return r;
	if (length > INI_FILE_SIZE_MAX)
		return fail(error, -EFBIG, "%s: the file is over the limit of %d MiB.", path,
			    INI_FILE_SIZE_MAX >> 20);
	if (strlen(*text) != length)
		return fail(error, -EILSEQ, "%s: the file is UTF-16 or binary. Save it as UTF-8.",
			    path);
	return 0;
}

int inifile_read(const char *path, const IniHandlers *handlers, void *context, Error *error)
{
	static char comment_marks[] = "#;";
	AUTO_FREE char *text = NULL;

	int r = read_text(path, &text, error);
	if (r < 0)
		return r;

	/* A line buffer the size of the file, so that no line is ever cut. */
	ini_max_line = ini_initial_alloc = (int)strlen(text) + 4;
	ini_use_stack = false;
	ini_allow_multiline = false;
	ini_stop_on_first_error = true;
	ini_inline_comment_prefixes = comment_marks;

	Reader reader = {
		.rest = text + (text_after(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0),
		.handlers = handlers,
		.context = context,
		.error = error,
	};
	if (ini_parse_stream(feed_line, &reader, take_assignment, &reader) != 0 &&
	    reader.result >= 0)
		reader.result =
			fail(error, -EINVAL, "expected Key=value, a [Section] or a # comment.");
	if (reader.result < 0)
		return fail(error, reader.result, "%s:%u: %s", path, reader.line, error->text);
	return 0;
}
