#include "cli/table.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/text.h"

#define GAP 2
#define INDENT 2
#define PAGE_ROWS 10000

void format_check(const Format *format, const Usage *usage)
{
	if (format->json && format->csv)
		usage_fail(usage, "give --json or --csv, not both");
}

void keep_rows(json_t *view, const char *key, bool (*wanted)(const json_t *row))
{
	const json_t *rows = json_object_get(view, key);
	json_t *kept = allocated(json_array());

	for (size_t i = 0; i < json_array_size(rows); i++)
		if (wanted(json_array_get(rows, i)))
			json_array_append(kept, json_array_get(rows, i));
	json_object_set_new(view, key, kept);
}

/* Returns a new reference, with 90.0 as 90 at any depth: jq prints a number as it was spelt. */
static json_t *with_plain_numbers(json_t *value)
{
	double number = json_real_value(value);
	const char *key;
	json_t *member;
	size_t index;

	if (json_is_real(value) && number == floor(number) && number < 1e15)
		return json_integer((json_int_t)number);

	json_array_foreach (value, index, member)
		json_array_set_new(value, index, with_plain_numbers(member));
	json_object_foreach (value, key, member)
		json_object_iter_set_new(value, json_object_key_to_iter(key),
					 with_plain_numbers(member));
	return json_incref(value);
}

void print_json(json_t *view)
{
	AUTO_JSON json_t *plain = with_plain_numbers(view);

	json_dumpf(plain, stdout, JSON_INDENT(2) | JSON_DIGITS);
	putchar('\n');
}

static char *format_seconds(double seconds)
{
	if (seconds < 60)
		return string_format("%.*fs", seconds == floor(seconds) ? 0 : 1, seconds);
	return string_copy(duration_format((uint64_t)fmin(seconds, 1e12) * USEC_PER_SEC).text);
}

static char *format_text(const char *text, CellKind kind)
{
	int depth = 0;

	for (const char *c = text; kind == CELL_TREE && *c; c++)
		depth += *c == '.';

	char *cell = string_format("%*s%s", INDENT * depth, "", text);
	text_make_printable(cell);
	return cell;
}

static char *format_cell(const json_t *value, CellKind kind)
{
	double number = json_number_value(value);

	if (!value)
		return string_copy("");
	if (json_is_null(value))
		return string_copy("-");
	if (json_is_boolean(value))
		return string_copy(json_is_true(value) ? "yes" : "no");
	if (json_is_string(value))
		return format_text(json_string_length(value) > 0 ? json_string_value(value) : "-",
				   kind);

	switch (kind) {
	case CELL_NUMBER:
		return string_format("%g", number);
	case CELL_DATE:
		return string_copy(date_format(number).text);
	case CELL_CORES:
		return string_format("%.2f", number);
	case CELL_PERCENT:
		return string_format("%.2f%%", 100 * number);
	case CELL_SECONDS:
		return format_seconds(number);
	case CELL_HOURS:
		return string_format("%.*f", number < 3600 ? 4 : 2, number / 3600);
	default:
		return string_format("%.0f", number);
	}
}

/* Characters, not bytes: UTF-8 continuation bytes take no room. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void print_line(const Column *columns, char *const *cells, const int *widths)
{
	int owed = 0; /* held back, so that no line ends in spaces */

	for (size_t i = 0; columns[i].key; i++) {
		int padding = widths[i] - width_of(cells[i]);
		bool left = columns[i].kind == CELL_TEXT || columns[i].kind == CELL_TREE;

		if (cells[i][0] == '\0') {
			owed += padding + GAP;
			continue;
		}
		printf("%*s%s", owed + (left ? 0 : padding), "", cells[i]);
		owed = (left ? padding : 0) + GAP;
	}
	putchar('\n');
}

void print_table(const Column *columns, const json_t *rows)
{
	size_t line_count = json_array_size(rows) + 1, column_count = 0;

	while (columns[column_count].key)
		column_count++;

	AUTO_FREE char **cells = NEW(char *, line_count *column_count);
	AUTO_FREE int *widths = NEW(int, column_count);
	for (size_t line = 0; line < line_count; line++)
		for (size_t i = 0; i < column_count; i++) {
			char *cell = line == 0 ? string_copy(columns[i].heading)
					       : format_cell(json_object_get(
								     json_array_get(rows, line - 1),
								     columns[i].key),
							     columns[i].kind);
			cells[line * column_count + i] = cell;
			widths[i] = MAX(widths[i], width_of(cell));
		}

	for (size_t line = 0; line < line_count; line++)
		print_line(columns, &cells[line * column_count], widths);
	for (size_t i = 0; i < line_count * column_count; i++)
		free(cells[i]);
}

static void print_csv_text(const char *text)
{
	/* A spreadsheet would run a cell that starts like a formula. */
	bool formula = text[0] && strchr("=+-@\t\r", text[strspn(text, " ")]);
	bool quoted = strpbrk(text, ",;\"\r\n") != NULL;

	printf("%s%s", quoted ? "\"" : "", formula ? "'" : "");
	for (; *text; text++)
		printf(*text == '"' ? "\"%c" : "%c", *text);
	fputs(quoted ? "\"" : "", stdout);
}

static void print_csv_heading(const Column *columns)
{
	for (const Column *column = columns; column->key; column++)
		printf("%s%c", column->key, column[1].key ? ',' : '\n');
}

static void print_csv_row(const Column *columns, const json_t *row)
{
	for (const Column *column = columns; column->key; column++) {
		const json_t *value = json_object_get(row, column->key);
		if (json_is_string(value))
			print_csv_text(json_string_value(value));
		else if (value && !json_is_null(value))
			json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_DIGITS);
		putchar(column[1].key ? ',' : '\n');
	}
}

void print_view(const Format *format, json_t *view, const Column *columns, const json_t *rows)
{
	if (format->json) {
		print_json(view);
	} else if (format->csv) {
		print_csv_heading(columns);
		for (size_t i = 0; i < json_array_size(rows); i++)
			print_csv_row(columns, json_array_get(rows, i));
	} else {
		print_table(columns, rows);
	}
}

static void listing_begin(const Listing *listing)
{
	if (listing->format->json)
		fputs("{\"rows\": [", stdout);
	if (listing->format->csv)
		print_csv_heading(listing->columns);
}

void listing_add(Listing *listing, json_t *row)
{
	if (listing->count++ == 0) {
		listing_begin(listing);
		listing->held = allocated(json_array());
	}

	if (listing->format->json) {
		AUTO_JSON json_t *plain = with_plain_numbers(row);
		AUTO_FREE char *text = json_to_text(plain);
		printf("%s\n  %s", listing->count > 1 ? "," : "", text);
	} else if (listing->format->csv) {
		print_csv_row(listing->columns, row);
	} else {
		if (json_array_size(listing->held) == PAGE_ROWS) {
			print_table(listing->columns, listing->held);
			json_array_clear(listing->held);
		}
		json_array_append(listing->held, row);
	}
}

void listing_end(const Listing *listing)
{
	if (listing->count == 0)
		listing_begin(listing);
	if (listing->format->json)
		puts("\n]}");
	else if (!listing->format->csv)
		print_table(listing->columns, listing->held);
}

void listing_clear(Listing *listing)
{
	json_decref(listing->held);
}
