#include "cli/usage_file.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>

#include "common/file.h"
#include "common/text.h"

#define CORE_HOURS_MAX 1e15
#define TITLE_ROWS_MAX 50

typedef enum Role {
	ROLE_GROUP,
	ROLE_USER,
	ROLE_HOURS,
	ROLE_COUNT,
} Role;

static const char *const headings[ROLE_COUNT] = { "group", "user", "corehours" };

typedef struct Row {
	size_t first; /* in UsageFile.cells */
	size_t count; /* without the empty cells at its end */
	unsigned line;
} Row;

typedef struct Sheet {
	UsageFile *file;
	Row *rows;
	size_t row_count;
	Row open_row;
	unsigned line;

	size_t first_data_row;
	size_t column_of[ROLE_COUNT];
	size_t width; /* of the heading */
} Sheet;

static void sheet_clear(Sheet *sheet)
{
	free(sheet->rows);
}

static void on_cell(void *bytes, size_t length, void *context)
{
	Sheet *sheet = context;
	AUTO_FREE char *copy = allocated(strndup(bytes ? bytes : "", length));
	char *cell = string_copy(text_strip(copy));

	APPEND(sheet->file->cells, sheet->file->cell_count, cell);
	if (cell[0])
		sheet->open_row.count = sheet->file->cell_count - sheet->open_row.first;
}

static void on_row_end(int terminator, void *context)
{
	Sheet *sheet = context;

	sheet->open_row.line = sheet->line;
	if (sheet->open_row.count > 0)
		APPEND(sheet->rows, sheet->row_count, sheet->open_row);
	sheet->open_row = (Row){ .first = sheet->file->cell_count };
}

/* Fed a line at a time, for the line numbers. */
static bool split(Sheet *sheet, const char *text, char separator, unsigned lines_max)
{
	struct csv_parser parser;
	bool good = csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0;

	csv_set_delim(&parser, (unsigned char)separator);
	while (good && *text && sheet->line < lines_max) {
		size_t length = strcspn(text, "\n");

		length += text[length] == '\n';
		sheet->line++;
		good = csv_parse(&parser, text, length, on_cell, on_row_end, sheet) == length;
		text += length;
	}
	good = good && csv_fini(&parser, on_cell, on_row_end, sheet) == 0;
	csv_free(&parser);
	return good;
}

static const char *cell_at(const Sheet *sheet, const Row *row, size_t column)
{
	return column < row->count ? sheet->file->cells[row->first + column] : "";
}

/* "Core Hours" and "core_hours" alike. */
static bool is_heading(const char *cell, const char *heading)
{
	for (; *cell; cell++)
		if (!strchr(" _-", *cell) && tolower((unsigned char)*cell) != *heading++)
			return false;
	return *heading == '\0';
}

static bool names_all_columns(Sheet *sheet, const Row *row)
{
	for (Role role = 0; role < ROLE_COUNT; role++) {
		size_t matches = 0;

		for (size_t column = 0; column < row->count; column++)
			if (is_heading(cell_at(sheet, row, column), headings[role])) {
				sheet->column_of[role] = column;
				matches++;
			}
		if (matches != 1)
			return false;
	}
	return true;
}

static bool find_heading(Sheet *sheet)
{
	for (size_t i = 0; i < sheet->row_count && i <= TITLE_ROWS_MAX; i++)
		if (names_all_columns(sheet, &sheet->rows[i])) {
			sheet->first_data_row = i + 1;
			sheet->width = sheet->rows[i].count;
			return true;
		}

	for (Role role = 0; role < ROLE_COUNT; role++)
		sheet->column_of[role] = role;
	sheet->width = ROLE_COUNT;
	return false;
}

/* Where commas are decimal, spreadsheets put something else between the cells. */
static char separator_of(const char *text)
{
	for (const char *separator = ";\t"; *separator; separator++) {
		__attribute__((cleanup(usage_file_clear))) UsageFile file = { 0 };
		__attribute__((cleanup(sheet_clear))) Sheet sheet = { .file = &file };

		split(&sheet, text, *separator, TITLE_ROWS_MAX);
		if (find_heading(&sheet))
			return *separator;
	}
	return ',';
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

static int read_row(const Sheet *sheet, const Row *row, const Policy *policy, Error *error)
{
	const char *group = cell_at(sheet, row, sheet->column_of[ROLE_GROUP]);
	UserStanding user = { .user = cell_at(sheet, row, sheet->column_of[ROLE_USER]),
			      .factor = 1 };
	char printable[NAME_SIZE];

	if (row->count > sheet->width)
		return fail(error, -EINVAL,
			    "the row has %zu cells, not %zu. A number has no comma in it.",
			    row->count, sheet->width);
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

	int r = read_hours(cell_at(sheet, row, sheet->column_of[ROLE_HOURS]), &user.charge, error);
	if (r >= 0)
		r = policy_require(policy, group, &user.group, error);
	if (r < 0)
		return r;

	user.charge *= 3600;
	APPEND(sheet->file->users, sheet->file->count, user);
	return 0;
}

int usage_file_read(const char *path, const Policy *policy, UsageFile *file, Error *error)
{
	__attribute__((cleanup(sheet_clear))) Sheet sheet = { .file = file };
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	if (r < 0)
		return r;
	if (!split(&sheet, text, separator_of(text), UINT32_MAX))
		return fail(error, -EINVAL,
			    "%s:%u: a quotation mark is out of place or not closed.", path,
			    sheet.line);

	bool has_heading = find_heading(&sheet);
	if (!has_heading && sheet.row_count == 0)
		return fail(error, -EINVAL, "%s is empty. It needs rows of group,user,core_hours.",
			    path);
	for (size_t i = sheet.first_data_row; i < sheet.row_count; i++)
		if (read_row(&sheet, &sheet.rows[i], policy, error) < 0)
			return fail(error, -EINVAL, "%s:%u: %s%s", path, sheet.rows[i].line,
				    error->text,
				    has_heading || i > 0
					    ? ""
					    : " A heading reads: group,user,core_hours");
	return 0;
}

void usage_file_clear(UsageFile *file)
{
	for (size_t i = 0; i < file->cell_count; i++)
		free(file->cells[i]);
	free(file->cells);
	free(file->users);
}
