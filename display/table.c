#include "display/table.h"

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

static void add_tree_name(Grid *grid, const char *name)
{
	int depth = 0;

	for (const char *c = name; *c; c++)
		depth += *c == '.';
	grid_add_format(grid, STYLE_PLAIN, "%*s%s", INDENT * depth, "", name);
}

static void add_decimal(Grid *grid, double number, int decimals, const char *unit)
{
	/* printf formats an integer several times faster than a double. */
	if (decimals == 0 && fabs(number) < 1e15)
		grid_add_format(grid, STYLE_PLAIN, "%lld%s", llrint(number), unit);
	else
		grid_add_format(grid, STYLE_PLAIN, "%.*f%s", decimals, number, unit);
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
	switch (kind) {
	case CELL_NUMBER:
		grid_add_format(grid, STYLE_PLAIN, "%g", number);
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
		const char *text = json_is_string(value) ? json_string_value(value) : "";

		if (json_is_number(value))
			add_number(grid, json_number_value(value), column->kind);
		else if (text[0] && column->kind == CELL_TREE)
			add_tree_name(grid, text);
		else if (text[0])
			grid_add_cell(grid, text,
				      column->kind == CELL_STATE ? style_of_state(text)
								 : STYLE_PLAIN);
		else if (json_is_boolean(value))
			grid_add_cell(grid, json_is_true(value) ? "yes" : "no", STYLE_PLAIN);
		else
			grid_add_cell(grid, value ? NO_VALUE : "", STYLE_FAINT);
	}
}

Grid *table_new(const Column *columns)
{
	/* The other kinds are numbers. */
	static const Content contents[CELL_KIND_COUNT] = {
		[CELL_TEXT] = CONTENT_NAME,         [CELL_TREE] = CONTENT_NAME,
		[CELL_SENTENCE] = CONTENT_SENTENCE, [CELL_ID] = CONTENT_ID,
		[CELL_STATE] = CONTENT_ID,
	};
	Grid *grid = grid_new();

	for (const Column *column = columns; column->heading; column++)
		grid_add_column(grid, column->heading, contents[column->kind]);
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
