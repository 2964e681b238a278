#include "central/web_groups.h"

#include <errno.h>
#include <sys/param.h>

#include "central/listing.h"
#include "central/snapshot.h"
#include "common/text.h"

#define SERIES_MAX 5

/* An item of a list, and where it sorts. */
typedef struct Sorted {
	double key;
	size_t index;
} Sorted;

static int compare_sorted(const void *left, const void *right)
{
	const Sorted *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static void sort(Sorted *items, size_t count)
{
	if (count > 0)
		qsort(items, count, sizeof(Sorted), compare_sorted);
}

static json_t *row_of(const json_t *standings, const Group *group)
{
	return json_array_get(json_object_get(standings, "groups"), group->index);
}

/* A subtree's ranks follow each other, so the first and the count of descendants tell them all. */
static json_t *view_group(const Policy *policy, const json_t *standings, const Group *top)
{
	uint64_t first_rank = UINT64_MAX;
	size_t end = top->index;

	for (; end < policy->group_count && group_is_within(policy->groups[end], top); end++)
		first_rank = MIN(first_rank,
				 json_count_at(row_of(standings, policy->groups[end]), "rank"));

	const JsonEntry entries[] = {
		{ "first_rank", json_integer((json_int_t)first_rank) },
		{ "descendants", json_integer((json_int_t)(end - top->index - 1)) },
	};
	return json_add_entries(allocated(json_copy(row_of(standings, top))), entries,
				COUNT_OF(entries));
}

/* The root stands for the jobs in no group, and so is listed beside its children. */
static bool is_listed(const Listing *listing, const Group *group)
{
	if (listing->search)
		return listing_finds(listing, group->name);
	return listing->group ? group->parent == listing->group : group->depth <= 1;
}

static double key_for(const char *order, const json_t *row)
{
	if (text_equal(order, "use"))
		return -json_number_at(row, "usage_share");
	return text_equal(order, "name") ? 0 : json_number_at(row, "rank");
}

int get_page_groups(const Call *call, json_t *reply, Error *error)
{
	const Group *around = policy_find(call->policy, json_text_at(call->arguments, "around"));
	const char *order = json_text_at(call->arguments, "order");
	AUTO_FREE Sorted *found = NULL;
	json_t *standings;
	size_t count = 0;
	Listing listing;

	int r = listing_begin(&listing, call, reply, error);
	if (r >= 0)
		r = snapshot_get(call, PART_STANDINGS, &standings, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < call->policy->group_count; i++) {
		const Group *group = call->policy->groups[i];

		if (is_listed(&listing, group))
			APPEND(found, count,
			       ((Sorted){ key_for(order, row_of(standings, group)), i }));
	}
	sort(found, count);

	for (size_t i = 0; around && i < count; i++)
		if (found[i].index == around->index)
			listing.offset = i - i % listing.limit;
	for (size_t i = 0; i < count; i++)
		if (listing_counts(&listing))
			json_array_append_new(
				listing.rows,
				view_group(call->policy, standings, call->policy->groups[found[i].index]));
	listing_end(&listing, reply);
	return 0;
}

int get_page_group(const Call *call, json_t *reply, Error *error)
{
	json_t *path = reply_add_array(reply, "path"), *standings;
	const Group *group;

	int r = call_read_group(call, "group", &group, error);
	if (r < 0 || !group)
		return r < 0 ? r : fail(error, -EINVAL, "\"group\" is missing");
	r = snapshot_get(call, PART_STANDINGS, &standings, error);
	if (r < 0)
		return r;

	do
		json_array_insert_new(path, 0, view_group(call->policy, standings, group));
	while (group->depth > 1 && (group = group->parent));
	return 0;
}

int get_page_users(const Call *call, json_t *reply, Error *error)
{
	AUTO_FREE Sorted *found = NULL;
	json_t *standings;
	size_t count = 0;
	Listing listing;

	int r = listing_begin(&listing, call, reply, error);
	if (r >= 0)
		r = snapshot_get(call, PART_STANDINGS, &standings, error);
	if (r < 0)
		return r;

	const json_t *users = json_object_get(standings, "users");
	for (size_t i = 0; i < json_array_size(users); i++) {
		const json_t *user = json_array_get(users, i);

		if (listing_finds(&listing, json_text_at(user, "user")) &&
		    listing_covers(&listing, policy_find(call->policy, json_text_at(user, "group"))))
			APPEND(found, count, ((Sorted){ key_for("use", user), i }));
	}
	sort(found, count);

	for (size_t i = 0; i < count; i++)
		if (listing_counts(&listing))
			json_array_append(listing.rows, json_array_get(users, found[i].index));
	listing_end(&listing, reply);
	return 0;
}

typedef struct Series {
	const Group *group; /* NULL for the sum of several */
	double days[TIMELINE_DAYS_MAX];
	double total;
} Series;

static void series_add(Series *series, const double *days, size_t count)
{
	for (size_t day = 0; day < count; day++) {
		series->days[day] += days[day];
		series->total += days[day];
	}
}

static json_t *view_series(const Series *series, size_t day_count)
{
	json_t *days = allocated(json_array());

	for (size_t day = 0; day < day_count; day++)
		json_array_append_new(days, json_real(series->days[day]));
	return json_pack("{ss? so}", "name", series->group ? series->group->name : NULL,
			 "core_seconds", days);
}

/* The few largest by name, and the rest as one. */
static void add_largest(json_t *views, const Series *series, size_t count, size_t day_count)
{
	AUTO_FREE Sorted *order = NEW(Sorted, count);
	Series rest = { 0 };

	for (size_t i = 0; i < count; i++)
		order[i] = (Sorted){ -series[i].total, i };
	sort(order, count);

	for (size_t i = 0; i < count && order[i].key < 0; i++)
		if (i < SERIES_MAX)
			json_array_append_new(views, view_series(&series[order[i].index], day_count));
		else
			series_add(&rest, series[order[i].index].days, day_count);
	if (rest.total > 0)
		json_array_append_new(views, view_series(&rest, day_count));
}

int get_page_timeline(const Call *call, json_t *reply, Error *error)
{
	AUTO_FREE Series *series = NULL;
	const Timeline *timeline;
	uint64_t day_count = 30;
	Series pool = { 0 };
	const Group *top;
	size_t count = 0;

	int r = call_read_group(call, "group", &top, error);
	if (r >= 0)
		r = call_read_count(call, "days", 1, TIMELINE_DAYS_MAX, &day_count, error);
	if (r >= 0)
		r = snapshot_get_timeline(call, day_count, &timeline, error);
	if (r < 0)
		return r;

	/* In tree order, so each subtree follows the group that begins its series. */
	for (size_t i = 0; i < call->policy->group_count; i++) {
		const double *days = timeline_of(timeline, i) + timeline->day_count - day_count;
		const Group *group = call->policy->groups[i];

		series_add(&pool, days, day_count);
		if (top && !group_is_within(group, top))
			continue;
		if (count == 0 || group->depth == series[0].group->depth + 1)
			APPEND(series, count, ((Series){ .group = group }));
		series_add(&series[count - 1], days, day_count);
	}

	add_largest(reply_add_array(reply, "series"), series, count, day_count);
	json_object_set_new(reply, "pool", view_series(&pool, day_count));
	json_object_set_new(reply, "as_of", json_seconds(timeline->as_of_usec));
	return 0;
}
