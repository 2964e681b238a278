/* Filters a long list, and selects the rows that the page shows at one time. */
#pragma once

#include "central/handler/call.h"

typedef struct Paging {
	const char *search; /* NULL for everything */
	const Group *group; /* the subtree to show, or NULL for all */
	uint64_t offset, limit;
	uint64_t total; /* the matches so far */
	json_t *rows;   /* the reply owns it */
} Paging;

/* Reads the arguments "search", "group", "offset" and "limit", and adds "rows" to the reply. */
int paging_begin(Paging *paging, const Call *call, json_t *reply, Error *error);

/* Whether the text contains the search term, in any letter case. */
bool paging_matches_text(const Paging *paging, const char *text);

bool paging_matches_group(const Paging *paging, const Group *group);

/* Counts one more match, and tells whether it is among the rows to show. */
bool paging_count_match(Paging *paging);

/* Adds "offset", "limit" and "total". */
void paging_end(const Paging *paging, json_t *reply);

/* The index of a list's item, with the key to sort it by. */
typedef struct SortItem {
	double key;
	size_t index;
} SortItem;

/* Sorts by ascending key, and equal keys by ascending index. */
void sort_by_key(SortItem *items, size_t count);
