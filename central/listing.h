/* The few rows of a long list that the page shows at a time. */
#pragma once

#include "central/call.h"

typedef struct Listing {
	const char *search; /* NULL for everything */
	const Group *group; /* the subtree to keep to, or NULL */
	uint64_t offset, limit;
	uint64_t total; /* the matches so far */
	json_t *rows;   /* the reply owns it */
} Listing;

/* Reads the arguments of those names, and adds "rows" to the reply. */
int listing_begin(Listing *listing, const Call *call, json_t *reply, Error *error);

/* Whether the search is for a part of the text, in any letter case. */
bool listing_finds(const Listing *listing, const char *text);

bool listing_covers(const Listing *listing, const Group *group);

/* Counts one more match, and tells whether it is among the rows to show. */
bool listing_counts(Listing *listing);

/* Adds "offset", "limit" and "total". */
void listing_end(const Listing *listing, json_t *reply);

/* An item of a list, and where it sorts. */
typedef struct Sorted {
	double key;
	size_t index;
} Sorted;

/* The lowest key first, and then the lowest index. */
void sort_by_key(Sorted *items, size_t count);

/* Sets `*group` to NULL if the argument is not there. */
int call_read_group(const Call *call, const char *key, const Group **group, Error *error);

/* Leaves `*count` alone if the argument is not there. */
int call_read_count(const Call *call, const char *key, uint64_t least, uint64_t most,
		    uint64_t *count, Error *error);
