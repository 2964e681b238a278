/* Lays cells of text out in columns that fit a terminal.
 *
 * A grid that is too wide gives up, in this order: its columns without any value, the ends of its
 * notes, the middles of its longest names, and half of each gap. What still does not fit continues
 * in a further block below, which repeats the first column. */
#pragma once

#include "common/cleanup.h"
#include "display/terminal.h"

#define NO_VALUE "-"

typedef enum Content {
	CONTENT_NUMBER, /* at the right, and never cut */
	CONTENT_WHOLE,  /* at the left, like the rest, and never cut */
	CONTENT_NAME,
	CONTENT_NOTE,
} Content;

typedef struct Grid Grid;

Grid *grid_new(void);
void grid_free(Grid *grid);
DEFINE_AUTO(Grid, grid_free);

/* All columns come first. Their headings are line 0. */
void grid_add_column(Grid *grid, const char *heading, Content content);

/* Cells fill the lines from left to right. The text may be anyone's: it is made printable. */
void grid_add_cell(Grid *grid, const char *text, Style style);

size_t grid_line_count(const Grid *grid);

void grid_print(Grid *grid, const Terminal *terminal, FILE *stream);

/* For a screen, which has room for one block: prints the headings and then up to `count` lines,
 * after passing over `skipped`. */
void grid_print_window(Grid *grid, const Terminal *terminal, FILE *stream, size_t skipped,
		       size_t count);
