#include "central/listing.h"

#include <errno.h>
#include <inttypes.h>

#include "common/text.h"

#define ROWS_DEFAULT 25
#define ROWS_MAX 100

int call_read_group(const Call *call, const char *key, const Group **group, Error *error)
{
	const char *name;

	*group = NULL;
	if (call_read_name(call, key, &name, error) < 0 ||
	    (name && policy_require(call->policy, name, group, error) < 0))
		return -EINVAL;
	return 0;
}

int call_read_count(const Call *call, const char *key, uint64_t least, uint64_t most,
		    uint64_t *count, Error *error)
{
	if (json_object_get(call->arguments, key) &&
	    !text_to_count(json_text_at(call->arguments, key), least, most, count))
		return fail(error, -EINVAL, "%s is a whole number from %" PRIu64 " to %" PRIu64,
			    key, least, most);
	return 0;
}

int listing_begin(Listing *listing, const Call *call, json_t *reply, Error *error)
{
	*listing = (Listing){ .limit = ROWS_DEFAULT, .rows = reply_add_array(reply, "rows") };

	int r = call_read_name(call, "search", &listing->search, error);
	if (r >= 0)
		r = call_read_group(call, "group", &listing->group, error);
	if (r >= 0)
		r = call_read_count(call, "offset", 0, UINT32_MAX, &listing->offset, error);
	return r < 0 ? r : call_read_count(call, "limit", 1, ROWS_MAX, &listing->limit, error);
}

bool listing_finds(const Listing *listing, const char *text)
{
	return !listing->search || strcasestr(text, listing->search);
}

bool listing_covers(const Listing *listing, const Group *group)
{
	return !listing->group || group_is_within(group, listing->group);
}

bool listing_counts(Listing *listing)
{
	uint64_t place = listing->total++;

	return place >= listing->offset && place < listing->offset + listing->limit;
}

void listing_end(const Listing *listing, json_t *reply)
{
	const JsonEntry entries[] = {
		{ "offset", json_integer((json_int_t)listing->offset) },
		{ "limit", json_integer((json_int_t)listing->limit) },
		{ "total", json_integer((json_int_t)listing->total) },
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
