#include "cli/pool/usage_file.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>

#include "common/text.h"
#include "os/file.h"

#define CORE_HOURS_MAX 1e15
#define TITLE_ROWS_MAX 50

typedef enum CsvColumn {
	CSV_GROUP,
	CSV_USER,
	CSV_HOURS,
	CSV_COLUMN_COUNT,
} CsvColumn;

static const char *const headings[CSV_COLUMN_COUNT] = { "group", "user", "corehours" };

typedef struct Layout {
	char separator;
	size_t heading_row; /* 0 if there is no heading */
	size_t index_of[CSV_COLUMN_COUNT];
	size_t width; /* the most cells that a row may have */
} Layout;

/* The state of one pass over the text. It holds one row at a time. */
typedef struct Reader Reader;
struct Reader {
	int (*on_row)(Reader *reader); /* a result other than 0 ends the pass */
	int result;
	Error *error;

	char **cells;
	size_t cell_count;
	size_t filled_count; /* without the empty cells at the row's end */
	size_t row_number;   /* from 1, and without empty rows */
	unsigned line;

	Layout layout;

	const Policy *policy;
	UsageFile *file;
	char *next_name; /* the unused part of the file's names */
};

static void clear_row(Reader *reader)
{
	while (reader->cell_count > 0)
		free(reader->cells[--reader->cell_count]);
	free(TAKE(reader->cells));
	reader->filled_count = 0;
}

static void on_cell(void *bytes, size_t length, void *context)
{
	Reader *reader = context;
	char *cell = allocated(strndup(bytes ? bytes : "", length));
	const char *stripped = text_strip(cell);

	memmove(cell, stripped, strlen(stripped) + 1);
	APPEND(reader->cells, reader->cell_count, cell);
	if (cell[0])
		reader->filled_count = reader->cell_count;
}

static void on_row_end(int terminator, void *context)
{
	Reader *reader = context;

	if (reader->filled_count > 0 && reader->result == 0) {
		reader->row_number++;
		reader->result = reader->on_row(reader);
	}
	clear_row(reader);
}

/* Gives the parser one line at a time, to count the lines. Returns what ended the pass, or 0. */
static int read_rows(Reader *reader, const char *text)
{
	struct csv_parser parser;
	bool is_valid = csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0;

	csv_set_delim(&parser, (unsigned char)reader->layout.separator);
	while (is_valid && *text && reader->result == 0) {
		size_t length = strcspn(text, "\n");

		length += text[length] == '\n';
		reader->line++;
		is_valid = csv_parse(&parser, text, length, on_cell, on_row_end, reader) == length;
		text += length;
	}
	is_valid = is_valid && csv_fini(&parser, on_cell, on_row_end, reader) == 0;
	csv_free(&parser);
	clear_row(reader);
	if (!is_valid && reader->result == 0)
		return fail(reader->error, -EINVAL,
			    "a quotation mark is out of place or not closed.");
	return reader->result;
}

static const char *cell_for(const Reader *reader, CsvColumn wanted)
{
	return reader->layout.index_of[wanted] < reader->filled_count
		       ? reader->cells[reader->layout.index_of[wanted]]
		       : "";
}

/* "Core Hours" and "core_hours" both match "corehours". */
static bool is_heading(const char *cell, const char *heading)
{
	for (; *cell; cell++)
		if (!strchr(" _-", *cell) && tolower((unsigned char)*cell) != *heading++)
			return false;
	return *heading == '\0';
}

static int look_for_heading(Reader *reader)
{
	for (CsvColumn wanted = 0; wanted < CSV_COLUMN_COUNT; wanted++) {
		size_t matches = 0;

		for (size_t index = 0; index < reader->filled_count; index++)
			if (is_heading(reader->cells[index], headings[wanted])) {
				reader->layout.index_of[wanted] = index;
				matches++;
			}
		if (matches != 1)
			return reader->row_number > TITLE_ROWS_MAX;
	}
	reader->layout.heading_row = reader->row_number;
	reader->layout.width = reader->filled_count;
	return 1;
}

/* In countries that write a decimal comma, spreadsheets put a semicolon or a tab between cells. */
static Layout find_layout(const char *text, Error *error)
{
	for (const char *separator = ";\t,"; *separator; separator++) {
		Reader trial = { .on_row = look_for_heading,
				 .error = error,
				 .layout.separator = *separator };

		read_rows(&trial, text);
		if (trial.layout.heading_row > 0)
			return trial.layout;
	}
	return (Layout){ ',', .index_of = { CSV_GROUP, CSV_USER, CSV_HOURS },
			 .width = CSV_COLUMN_COUNT };
}

static int read_hours(const char *text, double *hours, Error *error)
{
	char *end;

	*hours = strtod(text, &end);
	if (end == text || *end || text[strspn(text, "0123456789.eE+-")] || *hours < 0 ||
	    *hours > CORE_HOURS_MAX)
		return fail(error, -EINVAL,
			    "\"%.64s\" is not a number of core-hours, such as 1234.5.", text);
	return 0;
}

static int read_user(Reader *reader)
{
	const char *group = cell_for(reader, CSV_GROUP);
	UserStanding user = { .user = cell_for(reader, CSV_USER), .factor = 1 };
	Error *error = reader->error;
	char printable[NAME_SIZE];

	if (reader->row_number <= reader->layout.heading_row)
		return 0;
	if (reader->filled_count > reader->layout.width)
		return fail(
			error, -EINVAL,
			"the row has %zu cells, not %zu. Write numbers without commas, such as 1234.5.",
			reader->filled_count, reader->layout.width);
	if (!group[0] || !user.user[0])
		return fail(
			error, -EINVAL,
			"a row needs a group, a user and core-hours. For no group, write " NO_GROUP
			".");
	TEXT_COPY(printable, user.user);
	if (!text_equal(printable, user.user))
		return fail(
			error, -EINVAL,
			"the user's name is too long, has a control character, or is not UTF-8.");

	int r = read_hours(cell_for(reader, CSV_HOURS), &user.charge, error);
	if (r >= 0)
		r = policy_require(reader->policy, group, &user.group, error);
	if (r < 0)
		return r;

	user.charge *= 3600;
	user.user = reader->next_name;
	reader->next_name = stpcpy(reader->next_name, printable) + 1;
	APPEND(reader->file->users, reader->file->count, user);
	return 0;
}

int usage_file_read(const char *path, const Policy *policy, UsageFile *file, Error *error)
{
	Reader reader = { .on_row = read_user, .error = error, .policy = policy, .file = file };
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	if (r < 0)
		return r;

	/* The names cannot be longer than the text. Pages that stay unused take no memory. */
	reader.next_name = file->names = allocated(malloc(strlen(text) + 1));
	reader.layout = find_layout(text, error);
	r = read_rows(&reader, text);
	if (r < 0)
		return fail(error, -EINVAL, "%s:%u: %s%s", path, reader.line, error->text,
			    reader.layout.heading_row > 0 || reader.row_number > 1
				    ? ""
				    : " A heading reads: group,user,core_hours");
	if (reader.row_number == 0)
		return fail(error, -EINVAL, "%s is empty. It needs rows of group,user,core_hours.",
			    path);
	return 0;
}

void usage_file_clear(UsageFile *file)
{
	free(file->names);
	free(file->users);
}
