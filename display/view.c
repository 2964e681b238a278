#include "display/view.h"

#include <string.h>

#define PAGE_ROWS 10000

void format_check(const Format *format, const Usage *usage)
{
	if (format->json && format->csv)
		usage_fail(usage, "give either --json or --csv, not both");
}

void view_filter(json_t *view, const char *key, bool (*is_wanted)(const json_t *row))
{
	const json_t *rows = json_object_get(view, key);
	json_t *kept = allocated(json_array());

	for (size_t i = 0; i < json_array_size(rows); i++)
		if (is_wanted(json_array_get(rows, i)))
			json_array_append(kept, json_array_get(rows, i));
	json_object_set_new(view, key, kept);
}

/* libcsv's writer would quote every cell, which is harder to read with cut or awk. */
static void print_csv_text(const char *text)
{
	/* A spreadsheet would run a cell that starts like a formula. */
	bool formula = text[0] && strchr("=+-@\t\r", text[strspn(text, " ")]);
	bool quoted = strpbrk(text, ",;\"\r\n") != NULL;

	if (quoted)
		putchar_unlocked('"');
	if (formula)
		putchar_unlocked('\'');
	for (; *text; text++) {
		if (*text == '"')
			putchar_unlocked('"');
		putchar_unlocked(*text);
	}
	if (quoted)
		putchar_unlocked('"');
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

void print_view(const Format *format, json_t *view, const char *key, const Column *columns)
{
	const json_t *rows = json_object_get(view, key);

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

static void listing_begin(Listing *listing)
{
	if (listing->format->json)
		fputs("{\"rows\": [", stdout);
	else if (listing->format->csv)
		print_csv_heading(listing->columns);
	else
		listing->page = table_new(listing->columns);
}

void listing_add(Listing *listing, json_t *row)
{
	if (listing->count++ == 0)
		listing_begin(listing);

	if (listing->format->json) {
		AUTO_FREE char *text = format_json(row, JSON_COMPACT);
		printf("%s\n  %s", listing->count > 1 ? "," : "", text);
	} else if (listing->format->csv) {
		print_csv_row(listing->columns, row);
	} else {
		if (grid_line_count(listing->page) > PAGE_ROWS) {
			table_print(listing->page);
			grid_free(listing->page);
			listing->page = table_new(listing->columns);
		}
		table_add_row(listing->page, listing->columns, row);
	}
}

void listing_end(Listing *listing)
{
	if (listing->count == 0)
		listing_begin(listing);
	if (listing->format->json)
		puts("\n]}");
	else if (!listing->format->csv)
		table_print(listing->page);
}

void listing_clear(Listing *listing)
{
	if (listing->page)
		grid_free(listing->page);
}
