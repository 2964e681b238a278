/* The view behind the page's chart of daily charges. */
#include "central/web/views.h"

#include "central/web/paging.h"

#define SERIES_MAX 5
#define DAYS_DEFAULT 30

typedef struct Series {
	const Group *group; /* NULL for the sum of several */
	double days[TIMELINE_DAYS];
	double total;
} Series;

static void series_add(Series *series, const double *days, size_t count)
{
	for (size_t day = 0; day < count; day++) {
		series->days[day] += days[day];
		series->total += days[day];
	}
}

static json_t *series_to_json(const Series *series, size_t day_count)
{
	json_t *days = allocated(json_array());

	for (size_t day = 0; day < day_count; day++)
		json_array_append_new(days, json_real(series->days[day]));
	return json_pack("{ss? so}", "name", series->group ? series->group->name : NULL,
			 "core_seconds", days);
}

/* Adds the largest series under their names, and the sum of the rest as one more. */
static void add_largest(json_t *array, const Series *series, size_t count, size_t day_count)
{
	AUTO_FREE SortItem *order = NEW(SortItem, count);
	Series rest = { 0 };

	for (size_t i = 0; i < count; i++)
		order[i] = (SortItem){ -series[i].total, i };
	sort_by_key(order, count);

	for (size_t i = 0; i < count && order[i].key < 0; i++)
		if (i < SERIES_MAX)
			json_array_append_new(array,
					      series_to_json(&series[order[i].index], day_count));
		else
			series_add(&rest, series[order[i].index].days, day_count);
	if (rest.total > 0)
		json_array_append_new(array, series_to_json(&rest, day_count));
}

int view_timeline(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	AUTO_FREE Series *series = NULL;
	const Timeline *timeline = &snapshot->timeline;
	uint64_t day_count = DAYS_DEFAULT;
	Series pool = { 0 };
	const Group *top;
	size_t count = 0;

	int r = call_read_group(call, "group", &top, error);
	if (r >= 0)
		r = call_read_count(call, "days", 1, TIMELINE_DAYS, &day_count, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_TIMELINE, error);
	if (r < 0)
		return r;

	/* The groups are in tree order, so a subtree follows the group that begins its series. */
	for (size_t i = 0; i < call->policy->group_count; i++) {
		const double *days = timeline_of(timeline, i) + TIMELINE_DAYS - day_count;
		const Group *group = call->policy->groups[i];

		series_add(&pool, days, day_count);
		if (top && !group_is_within(group, top))
			continue;
		if (count == 0 || group->depth == series[0].group->depth + 1)
			APPEND(series, count, ((Series){ .group = group }));
		series_add(&series[count - 1], days, day_count);
	}

	add_largest(reply_add_array(reply, "series"), series, count, day_count);
	json_object_set_new(reply, "pool", series_to_json(&pool, day_count));
	json_object_set_new(reply, "as_of", json_seconds(timeline->as_of_usec));
	return 0;
}
