/* Prints a view, which is a JSON object with an array of rows, as a table, as CSV or as JSON. */
#pragma once

#include "display/json.h"
#include "display/table.h"
#include "os/options.h"

/* With neither set, the format is a table. */
typedef struct Format {
	bool json;
	bool csv;
} Format;

#define FORMAT_OPTIONS(format)                                                                     \
	JSON_OPTION(&(format)->json),                                                              \
	{                                                                                          \
		"csv", NULL, "print CSV", .flag = &(format)->csv                                   \
	}

/* Exits if the command line asked for both JSON and CSV. */
void format_check(const Format *format, const Usage *usage);

/* Removes the unwanted rows from the array under `key`. */
void view_filter(json_t *view, const char *key, bool (*is_wanted)(const json_t *row));

/* JSON shows the whole view. A table and CSV show only the rows under `key`. */
void print_view(const Format *format, json_t *view, const char *key, const Column *columns);

/* Prints rows as they arrive, so that any number of them takes little memory. In JSON they are the
 * array "rows". */
typedef struct Listing {
	const Format *format;
	const Column *columns;
	size_t count;
	Grid *page; /* A table is printed in pages, and each page has its own column widths. */
} Listing;

void listing_add(Listing *listing, json_t *row);
void listing_end(Listing *listing);
void listing_clear(Listing *listing);
#define AUTO_LISTING __attribute__((cleanup(listing_clear)))
