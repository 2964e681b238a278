#include "display/grid.h"

#include <stdarg.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/text.h"

#define GAP 2
#define NARROW_GAP 1
#define NAME_WIDTH_MIN 12
#define SENTENCE_WIDTH_MIN 20
#define ELLIPSIS "…"

typedef struct Cell {
	char *text;
	size_t width;
	Style style;
} Cell;

typedef struct GridColumn {
	Content content;
	size_t widest;
	bool has_value;
	size_t width; /* 0 if the column is not in the block that is being printed */
} GridColumn;

struct Grid {
	GridColumn *columns;
	size_t column_count;
	Cell *cells;
	size_t cell_count;
	size_t gap;
};

Grid *grid_new(void)
{
	return NEW(Grid, 1);
}

void grid_free(Grid *grid)
{
	for (size_t i = 0; i < grid->cell_count; i++)
		free(grid->cells[i].text);
	free(grid->cells);
	free(grid->columns);
	free(grid);
}

void grid_add_cell(Grid *grid, const char *text, Style style)
{
	GridColumn *column = &grid->columns[grid->cell_count % grid->column_count];
	Cell cell = { .text = string_copy(text), .style = style };

	text_make_printable(cell.text);
	cell.width = text_width(cell.text);
	column->widest = MAX(column->widest, cell.width);
	if (grid->cell_count >= grid->column_count && text[0] && !text_equal(text, NO_VALUE))
		column->has_value = true;
	APPEND(grid->cells, grid->cell_count, cell);
}

void grid_add_format(Grid *grid, Style style, const char *format, ...)
{
	va_list arguments;
	char text[BUFSIZ];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	grid_add_cell(grid, text, style);
}

void grid_add_column(Grid *grid, const char *heading, Content content)
{
	APPEND(grid->columns, grid->column_count, (GridColumn){ .content = content });
	grid_add_cell(grid, heading, STYLE_BOLD);
}

size_t grid_line_count(const Grid *grid)
{
	return grid->cell_count / grid->column_count;
}

static size_t block_width(const Grid *grid, size_t gap)
{
	size_t width = 0;

	for (size_t i = 0; i < grid->column_count; i++)
		if (grid->columns[i].width > 0)
			width += (width > 0 ? gap : 0) + grid->columns[i].width;
	return width;
}

static size_t min_width(const GridColumn *column)
{
	if (column->content == CONTENT_NAME)
		return MIN(column->widest, NAME_WIDTH_MIN);
	return column->content == CONTENT_SENTENCE ? MIN(column->widest, SENTENCE_WIDTH_MIN)
						   : column->widest;
}

/* Gives the spare width to the narrowest columns first, so that only the longest stay shortened. */
static void widen(Grid *grid, Content content, size_t max_width)
{
	while (block_width(grid, grid->gap) < max_width) {
		GridColumn *narrowest = NULL;

		for (GridColumn *column = grid->columns;
		     column < grid->columns + grid->column_count; column++)
			if (column->content == content && column->width > 0 &&
			    column->width < column->widest &&
			    (!narrowest || column->width < narrowest->width))
				narrowest = column;
		if (!narrowest)
			return;
		narrowest->width++;
	}
}

/* Lays out a block of column 0 and as many columns from `first` on as fit. Returns the first column
 * of the next block. */
static size_t lay_out_block(Grid *grid, size_t first, size_t min_gap, size_t max_width)
{
	size_t end = grid->column_count;

	grid->gap = GAP;
	for (size_t i = 0; i < grid->column_count; i++)
		grid->columns[i].width = grid->columns[i].widest;
	if (first == 1 && block_width(grid, GAP) <= max_width)
		return end;

	for (size_t i = 0; i < grid->column_count; i++) {
		GridColumn *column = &grid->columns[i];
		bool wanted = i == 0 || (i >= first && column->has_value);

		column->width = wanted ? min_width(column) : 0;
	}
	if (block_width(grid, GAP) > max_width && block_width(grid, min_gap) <= max_width)
		grid->gap = min_gap;

	/* Each block takes at least one column, even if its lines must wrap. */
	while (first < end && !grid->columns[first].has_value)
		first++;
	while (block_width(grid, grid->gap) > max_width && end > first + 1)
		grid->columns[--end].width = 0;
	while (end < grid->column_count && !grid->columns[end].has_value)
		end++;

	widen(grid, CONTENT_NAME, max_width);
	widen(grid, CONTENT_SENTENCE, max_width);
	return end;
}

/* A name keeps its end, because hosts, subgroups and numbered accounts often differ only there. */
static char *shorten(const Cell *cell, const GridColumn *column)
{
	size_t tail = column->content == CONTENT_NAME ? (column->width - 1) / 2 : 0;
	const char *end = cell->text + text_fit(cell->text, cell->width - tail);

	/* The cut must not fall inside a character that is two columns wide. */
	if (text_width(end) > tail)
		end = cell->text + text_fit(cell->text, cell->width - tail + 1);
	return string_format("%.*s" ELLIPSIS "%s",
			     (int)text_fit(cell->text, column->width - 1 - tail), cell->text, end);
}

static void print_line(const Grid *grid, const Terminal *terminal, FILE *stream, size_t line)
{
	/* Spaces are printed only before a text, so that no line ends in spaces. */
	size_t pending_spaces = 0;

	for (size_t i = 0; i < grid->column_count; i++) {
		const GridColumn *column = &grid->columns[i];
		const Cell *cell = &grid->cells[line * grid->column_count + i];

		if (column->width == 0)
			continue;

		AUTO_FREE char *shortened =
			cell->width > column->width ? shorten(cell, column) : NULL;
		size_t padding = column->width - (shortened ? text_width(shortened) : cell->width);
		size_t before = column->content == CONTENT_NUMBER ? padding : 0;

		pending_spaces += before;
		if (cell->text[0]) {
			for (; pending_spaces > 0; pending_spaces--)
				putc_unlocked(' ', stream);
			terminal_print(terminal, stream, cell->style,
				       shortened ? shortened : cell->text);
		}
		pending_spaces += padding - before + grid->gap;
	}
	putc_unlocked('\n', stream);
}

void grid_print(Grid *grid, const Terminal *terminal, FILE *stream)
{
	for (size_t next = 1;;) {
		next = lay_out_block(grid, next, NARROW_GAP, terminal->width);
		for (size_t line = 0; line < grid_line_count(grid); line++)
			print_line(grid, terminal, stream, line);
		if (next == grid->column_count)
			return;
		putc('\n', stream);
	}
}

void grid_print_window(Grid *grid, const Terminal *terminal, FILE *stream, size_t skipped,
		       size_t count)
{
	lay_out_block(grid, 1, GAP, terminal->width);
	print_line(grid, terminal, stream, 0);
	for (size_t line = 1 + skipped; line < grid_line_count(grid) && count > 0; line++, count--)
		print_line(grid, terminal, stream, line);
}
