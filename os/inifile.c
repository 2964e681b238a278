#include "os/inifile.h"

#include <errno.h>
#include <ini.h>
#include <pthread.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"
#include "os/file.h"

typedef struct Reader {
	char *rest;
	unsigned line;
	const IniHandlers *handlers;
	void *context;
	int result;
	Error *error;
} Reader;

static int read_header(Reader *reader, char *header)
{
	char *close = strchr(header, ']');

	if (!close || !strchr("#;", *text_strip(close + 1)))
		return fail(reader->error, -EINVAL,
			    "a section header stands alone on its line, as in [Group Atlas].");
	*close = '\0';
	return reader->handlers->section(reader->context, reader->line, text_strip(header + 1),
					 reader->error);
}

/* inih does not get the headers: it would cut them at 49 bytes, and drop a section without keys. */
static char *next_line(char *buffer, int size, void *stream)
{
	Reader *reader = stream;

	if (!reader->rest || reader->result < 0)
		return NULL;

	char *line = text_strip(strsep(&reader->rest, "\n"));
	reader->line++;
	if (line[0] == '[') {
		reader->result = read_header(reader, line);
		line[0] = '\0';
	}
	snprintf(buffer, (size_t)size, "%s\n", line);
	return buffer;
}

static int on_assignment(void *stream, const char *section, const char *key, const char *value)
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

int inifile_read(const char *path, const IniHandlers *handlers, void *context, Error *error)
{
	static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
	static char comment_prefixes[] = "#;";
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	if (r < 0)
		return r;

	if (text[strspn(text, WHITESPACE)] == '\0')
		return 0;

	/* inih's settings are global. */
	pthread_mutex_lock(&settings_lock);
	/* The line buffer is as large as the file, so that no line is cut. */
	ini_max_line = ini_initial_alloc = (int)strlen(text) + 4;
	ini_use_stack = false;
	ini_allow_multiline = false;
	ini_stop_on_first_error = true;
	ini_inline_comment_prefixes = comment_prefixes;

	Reader reader = {
		.rest = text,
		.handlers = handlers,
		.context = context,
		.error = error,
	};
	int bad_line = ini_parse_stream(next_line, &reader, on_assignment, &reader);
	pthread_mutex_unlock(&settings_lock);

	if (bad_line != 0 && reader.result >= 0)
		reader.result =
			fail(error, -EINVAL, "expected Key=value, a [Section] or a # comment.");
	if (reader.result < 0)
		return fail(error, reader.result, "%s:%u: %s", path, reader.line, error->text);
	return 1;
}
