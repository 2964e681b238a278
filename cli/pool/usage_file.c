#include "cli/pool/usage_file.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>

#include "common/text.h"
#include "os/file.h"

#define CORE_HOURS_MAX 1e15
#define TITLE_ROWS_MAX 50

typedef enum Role {
	ROLE_GROUP,
	ROLE_USER,
	ROLE_HOURS,
	ROLE_COUNT,
} Role;

static const char *const headings[ROLE_COUNT] = { "group", "user", "corehours" };

/* The state of one pass over the text. It holds one row at a time. */
typedef struct Sheet Sheet;
struct Sheet {
	int (*take_row)(Sheet *sheet); /* anything but 0 ends the pass */
	int result;
	Error *error;

	char **cells;
	size_t cell_count;
	size_t filled_count; /* without the empty cells at the row's end */
	size_t row_number;   /* from 1, and without empty rows */
	unsigned line;

	char separator;
	size_t heading_row; /* 0 for none */
	size_t column_of[ROLE_COUNT];
	size_t width; /* of the heading */

	const Policy *policy;
	UsageFile *file;
};

static void drop_row(Sheet *sheet)
{
	while (sheet->cell_count > 0)
		free(sheet->cells[--sheet->cell_count]);
	free(TAKE(sheet->cells));
	sheet->filled_count = 0;
}

static void on_cell(void *bytes, size_t length, void *context)
{
	Sheet *sheet = context;
	char *cell = allocated(strndup(bytes ? bytes : "", length));
	const char *stripped = text_strip(cell);

	memmove(cell, stripped, strlen(stripped) + 1);
	APPEND(sheet->cells, sheet->cell_count, cell);
	if (cell[0])
		sheet->filled_count = sheet->cell_count;
}

static void on_row_end(int terminator, void *context)
{
	Sheet *sheet = context;

	if (sheet->filled_count > 0 && sheet->result == 0) {
		sheet->row_number++;
		sheet->result = sheet->take_row(sheet);
	}
	drop_row(sheet);
}

/* Fed a line at a time, for the line numbers. Returns what ended the pass, or 0. */
static int read_rows(Sheet *sheet, const char *text)
{
	struct csv_parser parser;
	bool good = csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0;

	csv_set_delim(&parser, (unsigned char)sheet->separator);
	while (good && *text && sheet->result == 0) {
		size_t length = strcspn(text, "\n");

		length += text[length] == '\n';
		sheet->line++;
		good = csv_parse(&parser, text, length, on_cell, on_row_end, sheet) == length;
		text += length;
	}
	good = good && csv_fini(&parser, on_cell, on_row_end, sheet) == 0;
	csv_free(&parser);
	drop_row(sheet);
	if (!good && sheet->result == 0)
		return fail(sheet->error, -EINVAL,
			    "a quotation mark is out of place or not closed.");
	return sheet->result;
}

static const char *cell_for(const Sheet *sheet, Role role)
{
	return sheet->column_of[role] < sheet->filled_count ? sheet->cells[sheet->column_of[role]]
							    : "";
}

/* "Core Hours" and "core_hours" alike. */
static bool is_heading(const char *cell, const char *heading)
{
	for (; *cell; cell++)
		if (!strchr(" _-", *cell) && tolower((unsigned char)*cell) != *heading++)
			return false;
	return *heading == '\0';
}

static bool names_all_columns(Sheet *sheet)
{
	for (Role role = 0; role < ROLE_COUNT; role++) {
		size_t matches = 0;

		for (size_t column = 0; column < sheet->filled_count; column++)
			if (is_heading(sheet->cells[column], headings[role])) {
				sheet->column_of[role] = column;
				matches++;
			}
		if (matches != 1)
			return false;
	}
	return true;
}

static int look_for_heading(Sheet *sheet)
{
	if (!names_all_columns(sheet))
		return sheet->row_number > TITLE_ROWS_MAX;
	sheet->heading_row = sheet->row_number;
	sheet->width = sheet->filled_count;
	return 1;
}

/* Where commas are decimal, spreadsheets put something else between the cells. */
static void find_layout(Sheet *sheet, const char *text)
{
	for (const char *separator = ";\t,"; *separator; separator++) {
		Sheet trial = { .take_row = look_for_heading,
				.error = sheet->error,
				.separator = *separator };

		read_rows(&trial, text);
		if (trial.heading_row > 0) {
			sheet->separator = *separator;
			sheet->heading_row = trial.heading_row;
			sheet->width = trial.width;
			memcpy(sheet->column_of, trial.column_of, sizeof(sheet->column_of));
			return;
		}
	}

	sheet->separator = ',';
	sheet->width = ROLE_COUNT;
	for (Role role = 0; role < ROLE_COUNT; role++)
		sheet->column_of[role] = role;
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

static void add_user(UsageFile *file, UserStanding user)
{
	size_t size = strlen(user.user) + 1;

	user.user = memcpy(file->names + file->names_size, user.user, size);
	file->names_size += size;
	APPEND(file->users, file->count, user);
}

static int read_user(Sheet *sheet)
{
	const char *group = cell_for(sheet, ROLE_GROUP);
	UserStanding user = { .user = cell_for(sheet, ROLE_USER), .factor = 1 };
	Error *error = sheet->error;
	char printable[NAME_SIZE];

	if (sheet->row_number <= sheet->heading_row)
		return 0;
	if (sheet->filled_count > sheet->width)
		return fail(error, -EINVAL,
			    "the row has %zu cells, not %zu. A number has no comma in it.",
			    sheet->filled_count, sheet->width);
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

	int r = read_hours(cell_for(sheet, ROLE_HOURS), &user.charge, error);
	if (r >= 0)
		r = policy_require(sheet->policy, group, &user.group, error);
	if (r < 0)
		return r;

	user.charge *= 3600;
	add_user(sheet->file, user);
	return 0;
}

int usage_file_read(const char *path, const Policy *policy, UsageFile *file, Error *error)
{
	Sheet sheet = { .take_row = read_user, .error = error, .policy = policy, .file = file };
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	if (r < 0)
		return r;

	/* The names cannot outgrow the text, and pages that they do not reach cost nothing. */
	file->names = allocated(malloc(strlen(text) + 1));
	find_layout(&sheet, text);
	r = read_rows(&sheet, text);
	if (r < 0)
		return fail(error, -EINVAL, "%s:%u: %s%s", path, sheet.line, error->text,
			    sheet.heading_row > 0 || sheet.row_number > 1
				    ? ""
				    : " A heading reads: group,user,core_hours");
	if (sheet.row_number == 0)
		return fail(error, -EINVAL, "%s is empty. It needs rows of group,user,core_hours.",
			    path);
	return 0;
}

void usage_file_clear(UsageFile *file)
{
	free(file->names);
	free(file->users);
}
