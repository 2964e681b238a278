#include "central/web/paging.h"

#include <string.h>

#define ROWS_DEFAULT 25
#define ROWS_MAX 100

int paging_begin(Paging *paging, const Call *call, json_t *reply, Error *error)
{
	*paging = (Paging){ .limit = ROWS_DEFAULT, .rows = reply_add_array(reply, "rows") };

	int r = call_read_name(call, "search", &paging->search, error);
	if (r >= 0)
		r = call_read_group(call, "group", &paging->group, error);
	if (r >= 0)
		r = call_read_count(call, "offset", 0, UINT32_MAX, &paging->offset, error);
	return r < 0 ? r : call_read_count(call, "limit", 1, ROWS_MAX, &paging->limit, error);
}

bool paging_matches_text(const Paging *paging, const char *text)
{
	return !paging->search || strcasestr(text, paging->search);
}

bool paging_matches_group(const Paging *paging, const Group *group)
{
	return !paging->group || group_is_within(group, paging->group);
}

bool paging_count_match(Paging *paging)
{
	uint64_t position = paging->total++;

	return position >= paging->offset && position < paging->offset + paging->limit;
}

void paging_end(const Paging *paging, json_t *reply)
{
	json_object_set_new(reply, "offset", json_integer((json_int_t)paging->offset));
	json_object_set_new(reply, "limit", json_integer((json_int_t)paging->limit));
	json_object_set_new(reply, "total", json_integer((json_int_t)paging->total));
}

static int compare_items(const void *left, const void *right)
{
	const SortItem *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void sort_by_key(SortItem *items, size_t count)
{
	if (count > 0)
		qsort(items, count, sizeof(SortItem), compare_items);
}
