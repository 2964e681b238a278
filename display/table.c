#include "display/table.h"

#include <float.h>
#include <math.h>

#include "common/text.h"

#define INDENT 2

Style style_of_state(const char *word)
{
	static const struct {
		const char *word;
		Style style;
	} states[] = {
		{ "running", STYLE_GOOD },      { "ok", STYLE_GOOD },
		{ "finished", STYLE_PLAIN },    { "exited", STYLE_PLAIN },
		{ "suspended", STYLE_WARNING }, { "other policy", STYLE_WARNING },
		{ "warning", STYLE_WARNING },   { "unchecked", STYLE_FAINT },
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

	/* printf formats an integer several times faster than a double. */
	if (decimals == 0 && fabs(number) < 1e15)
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
	case CELL_DECIMAL:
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

void table_add_row(Grid *grid, const Column *columns, const json_t *row)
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
	case CELL_SENTENCE:
		return CONTENT_SENTENCE;
	case CELL_ID:
	case CELL_STATE:
		return CONTENT_ID;
	default:
		return CONTENT_NUMBER;
	}
}

Grid *table_new(const Column *columns)
{
	Grid *grid = grid_new();

	for (const Column *column = columns; column->key; column++)
		grid_add_column(grid, column->heading, content_of(column->kind));
	return grid;
}

void table_print(Grid *grid)
{
	Terminal terminal = terminal_describe();

	grid_print(grid, &terminal, stdout);
}

void print_table(const Column *columns, const json_t *rows)
{
	AUTO(grid_free) Grid *grid = table_new(columns);

	for (size_t i = 0; i < json_array_size(rows); i++)
		table_add_row(grid, columns, json_array_get(rows, i));
	table_print(grid);
}
