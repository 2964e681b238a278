#include "display/table.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "common/text.h"

#define INDENT 2
#define PAGE_ROWS 10000

/* A double holds every whole number up to this. */
#define EXACT_MAX 1e15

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

	if (json_is_real(value) && number == floor(number) && number < EXACT_MAX)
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

Style style_of_state(const char *word)
{
	static const struct {
		const char *word;
		Style style;
	} states[] = {
		{ "running", STYLE_GOOD },      { "ok", STYLE_GOOD },
		{ "finished", STYLE_PLAIN },    { "exited", STYLE_PLAIN },
		{ "suspended", STYLE_WARNING }, { "other policy", STYLE_WARNING },
	};

	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (text_equal(word, states[i].word))
			return states[i].style;
	return STYLE_BAD;
}

static void add_text(Grid *grid, const char *text, CellKind kind)
{
	int depth = 0;

	for (const char *c = text; kind == CELL_TREE && *c; c++)
		depth += *c == '.';

	AUTO_FREE char *indented = depth ? string_format("%*s%s", INDENT * depth, "", text) : NULL;
	grid_add_cell(grid, indented ? indented : text,
		      kind == CELL_STATE ? style_of_state(text) : STYLE_PLAIN);
}

static void add_decimal(Grid *grid, double number, int decimals, const char *unit)
{
	char text[DBL_MAX_10_EXP + 16];

	/* printf takes several times as long over a double. */
	if (decimals == 0 && fabs(number) < EXACT_MAX)
		snprintf(text, sizeof(text), "%lld%s", llrint(number), unit);
	else
		snprintf(text, sizeof(text), "%.*f%s", decimals, number, unit);
	grid_add_cell(grid, text, STYLE_PLAIN);
}

static void add_seconds(Grid *grid, double seconds)
{
	if (seconds < 60)
		add_decimal(grid, seconds, seconds == floor(seconds) ? 0 : 1, "s");
	else
		grid_add_cell(grid,
			      duration_format((uint64_t)fmin(seconds, 1e12) * USEC_PER_SEC).text,
			      STYLE_PLAIN);
}

static void add_number(Grid *grid, double number, CellKind kind)
{
	char text[32];

	switch (kind) {
	case CELL_NUMBER:
		snprintf(text, sizeof(text), "%g", number);
		grid_add_cell(grid, text, STYLE_PLAIN);
		break;
	case CELL_DATE:
		grid_add_cell(grid, date_format(number).text, STYLE_PLAIN);
		break;
	case CELL_CORES:
		add_decimal(grid, number, 2, "");
		break;
	case CELL_PERCENT:
		add_decimal(grid, 100 * number, 2, "%");
		break;
	case CELL_SECONDS:
		add_seconds(grid, number);
		break;
	case CELL_HOURS:
		add_decimal(grid, number / 3600, number < 3600 ? 4 : 2, "");
		break;
	default:
		add_decimal(grid, number, 0, "");
	}
}

static void add_row(Grid *grid, const Column *columns, const json_t *row)
{
	for (const Column *column = columns; column->key; column++) {
		const json_t *value = json_object_get(row, column->key);

		if (json_is_number(value))
			add_number(grid, json_number_value(value), column->kind);
		else if (json_string_length(value) > 0)
			add_text(grid, json_string_value(value), column->kind);
		else if (json_is_boolean(value))
			grid_add_cell(grid, json_is_true(value) ? "yes" : "no", STYLE_PLAIN);
		else
			grid_add_cell(grid, value ? NO_VALUE : "", STYLE_FAINT);
	}
}

static Content content_of(CellKind kind)
{
	switch (kind) {
	case CELL_TEXT:
	case CELL_TREE:
		return CONTENT_NAME;
	case CELL_NOTE:
		return CONTENT_NOTE;
	case CELL_ID:
	case CELL_STATE:
		return CONTENT_WHOLE;
	default:
		return CONTENT_NUMBER;
	}
}

static Grid *grid_of(const Column *columns)
{
	Grid *grid = grid_new();

	for (const Column *column = columns; column->key; column++)
		grid_add_column(grid, column->heading, content_of(column->kind));
	return grid;
}

static void print_grid(Grid *grid)
{
	Terminal terminal = terminal_describe();

	grid_print(grid, &terminal, stdout);
}

void print_table(const Column *columns, const json_t *rows)
{
	AUTO(grid_free) Grid *grid = grid_of(columns);

	for (size_t i = 0; i < json_array_size(rows); i++)
		add_row(grid, columns, json_array_get(rows, i));
	print_grid(grid);
}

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

static void listing_begin(Listing *listing)
{
	if (listing->format->json)
		fputs("{\"rows\": [", stdout);
	else if (listing->format->csv)
		print_csv_heading(listing->columns);
	else
		listing->page = grid_of(listing->columns);
}

void listing_add(Listing *listing, json_t *row)
{
	if (listing->count++ == 0)
		listing_begin(listing);

	if (listing->format->json) {
		AUTO_JSON json_t *plain = with_plain_numbers(row);
		AUTO_FREE char *text = json_to_text(plain);
		printf("%s\n  %s", listing->count > 1 ? "," : "", text);
	} else if (listing->format->csv) {
		print_csv_row(listing->columns, row);
	} else {
		if (grid_line_count(listing->page) > PAGE_ROWS) {
			print_grid(listing->page);
			grid_free(listing->page);
			listing->page = grid_of(listing->columns);
		}
		add_row(listing->page, listing->columns, row);
	}
}

void listing_end(Listing *listing)
{
	if (listing->count == 0)
		listing_begin(listing);
	if (listing->format->json)
		puts("\n]}");
	else if (!listing->format->csv)
		print_grid(listing->page);
}

void listing_clear(Listing *listing)
{
	if (listing->page)
		grid_free(listing->page);
}

static char *indented_json(json_t *value)
{
	AUTO_JSON json_t *plain = with_plain_numbers(value);

	return allocated(json_dumps(plain, JSON_INDENT(2) | JSON_DIGITS));
}

static void json_stream_begin(const JsonStream *stream)
{
	AUTO_FREE char *text = indented_json(stream->head);

	*strrchr(text, '\n') = '\0';
	printf("%s,\n  \"%s\": [", text, stream->key);
}

void json_stream_add(JsonStream *stream, json_t *row)
{
	AUTO_FREE char *text = indented_json(row);

	if (stream->count++ == 0)
		json_stream_begin(stream);
	else
		putchar_unlocked(',');
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		fputs_unlocked("\n    ", stdout);
		fputs_unlocked(line, stdout);
	}
}

void json_stream_end(JsonStream *stream)
{
	if (stream->count == 0)
		json_stream_begin(stream);
	puts(stream->count == 0 ? "]\n}" : "\n  ]\n}");
}
