#include "central/web/paging.h"

#include <string.h>

#define ROWS_DEFAULT 25
#define ROWS_MAX 100

int excerpt_begin(Excerpt *excerpt, const Call *call, json_t *reply, Error *error)
{
	*excerpt = (Excerpt){ .limit = ROWS_DEFAULT, .rows = reply_add_array(reply, "rows") };

	int r = call_read_name(call, "search", &excerpt->search, error);
	if (r >= 0)
		r = call_read_group(call, "group", &excerpt->group, error);
	if (r >= 0)
		r = call_read_count(call, "offset", 0, UINT32_MAX, &excerpt->offset, error);
	return r < 0 ? r : call_read_count(call, "limit", 1, ROWS_MAX, &excerpt->limit, error);
}

bool excerpt_finds(const Excerpt *excerpt, const char *text)
{
	return !excerpt->search || strcasestr(text, excerpt->search);
}

bool excerpt_covers(const Excerpt *excerpt, const Group *group)
{
	return !excerpt->group || group_is_within(group, excerpt->group);
}

bool excerpt_counts(Excerpt *excerpt)
{
	uint64_t place = excerpt->total++;

	return place >= excerpt->offset && place < excerpt->offset + excerpt->limit;
}

void excerpt_end(const Excerpt *excerpt, json_t *reply)
{
	const JsonEntry entries[] = {
		{ "offset", json_integer((json_int_t)excerpt->offset) },
		{ "limit", json_integer((json_int_t)excerpt->limit) },
		{ "total", json_integer((json_int_t)excerpt->total) },
	};

	json_add_entries(reply, entries, COUNT_OF(entries));
}

static int compare_sorted(const void *left, const void *right)
{
	const Sorted *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void sort_by_key(Sorted *items, size_t count)
{
	if (count > 0)
		qsort(items, count, sizeof(Sorted), compare_sorted);
}
