/* The few rows of a long list that the page shows at a time. */
#pragma once

#include "central/handler/call.h"

typedef struct Excerpt {
	const char *search; /* NULL for everything */
	const Group *group; /* the subtree to keep to, or NULL */
	uint64_t offset, limit;
	uint64_t total; /* the matches so far */
	json_t *rows;   /* the reply owns it */
} Excerpt;

/* Reads the arguments of those names, and adds "rows" to the reply. */
int excerpt_begin(Excerpt *excerpt, const Call *call, json_t *reply, Error *error);

/* Whether the search is for a part of the text, in any letter case. */
bool excerpt_finds(const Excerpt *excerpt, const char *text);

bool excerpt_covers(const Excerpt *excerpt, const Group *group);

/* Counts one more match, and tells whether it is among the rows to show. */
bool excerpt_counts(Excerpt *excerpt);

/* Adds "offset", "limit" and "total". */
void excerpt_end(const Excerpt *excerpt, json_t *reply);

/* An item of a list, and where it sorts. */
typedef struct Sorted {
	double key;
	size_t index;
} Sorted;

/* The lowest key first, and then the lowest index. */
void sort_by_key(Sorted *items, size_t count);
