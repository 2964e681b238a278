/* Turns an array of JSON objects into a table, with each value formatted for people to read. */
#pragma once

#include "common/json.h"
#include "display/grid.h"

typedef enum CellKind {
	CELL_TEXT,     /* a name, which a narrow terminal may shorten */
	CELL_SENTENCE, /* a narrow terminal shortens this before any name */
	CELL_ID,       /* text that is never shortened */
	CELL_STATE,    /* a word, coloured by style_of_state */
	CELL_TREE,     /* a group's name, indented by its depth */
	CELL_COUNT,
	CELL_NUMBER,  /* with only the decimals that it needs */
	CELL_DECIMAL, /* with two decimals */
	CELL_PERCENT, /* from a fraction of 1 */
	CELL_SECONDS,
	CELL_HOURS, /* from seconds */
	CELL_DATE,  /* from seconds since 1970 */
	CELL_KIND_COUNT,
} CellKind;

/* A list of columns ends with a zeroed one. */
typedef struct Column {
	const char *heading;
	const char *key; /* of the value in each row; also the heading in CSV */
	CellKind kind;
} Column;

/* Returns the colour for a job's state or end reason, a node's state, or a result of the doctor. */
Style style_of_state(const char *word);

void print_table(const Column *columns, const json_t *rows);

/* The steps of print_table, for a caller that gets one row at a time. */
Grid *table_new(const Column *columns);
void table_add_row(Grid *grid, const Column *columns, const json_t *row);
void table_print(Grid *grid);
