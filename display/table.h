/* Prints an array of JSON objects as a table that fits the terminal, or as CSV. */
#pragma once

#include <stdbool.h>

#include "common/json.h"
#include "display/grid.h"
#include "os/options.h"

typedef enum CellKind {
	CELL_TEXT,  /* a name, which a narrow terminal may cut */
	CELL_NOTE,  /* a sentence, which it cuts first */
	CELL_ID,    /* text that is of no use unless it is whole */
	CELL_STATE, /* a word, coloured by how well it bodes */
	CELL_TREE,  /* a group's name, indented by its depth */
	CELL_COUNT,
	CELL_NUMBER, /* as short as it can be */
	CELL_CORES,
	CELL_PERCENT, /* from a part of 1 */
	CELL_SECONDS,
	CELL_HOURS, /* from seconds */
	CELL_DATE,  /* from seconds since 1970 */
} CellKind;

/* A list of columns ends with a zeroed one. CSV has the keys as headings, and plain values. */
typedef struct Column {
	const char *heading;
	const char *key;
	CellKind kind;
} Column;

typedef struct Format {
	bool json;
	bool csv;
} Format;

/* Exits if the command line asked for both. */
void format_check(const Format *format, const Usage *usage);

/* Leaves only the wanted rows in the array under `key`. */
void keep_rows(json_t *view, const char *key, bool (*wanted)(const json_t *row));

/* The colour of a job's state or end, or of a node's state. */
Style style_of_state(const char *word);

void print_json(json_t *view);
void print_table(const Column *columns, const json_t *rows);

/* All of `view` as JSON, or else `rows` as CSV or a table. */
void print_view(const Format *format, json_t *view, const Column *columns, const json_t *rows);

/* The same for a view of only "rows", which come one at a time. They go out as they come,
 * so that there may be any number. */
typedef struct Listing {
	const Format *format;
	const Column *columns;
	size_t count;
	Grid *page; /* a table goes out in pages, each with its own widths */
} Listing;

void listing_add(Listing *listing, json_t *row);
void listing_end(Listing *listing);
void listing_clear(Listing *listing);

/* Prints as print_json does a view whose last member is a long array, without holding the array. */
typedef struct JsonStream {
	json_t *head; /* the other members; at least one */
	const char *key;
	size_t count;
} JsonStream;

void json_stream_add(JsonStream *stream, json_t *row);
void json_stream_end(JsonStream *stream);
