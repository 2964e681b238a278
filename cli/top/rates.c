#include "cli/top/rates.h"

#include <math.h>

#include "common/map.h"
#include "common/text.h"
#include "protocol/record.h"

static json_t *copy_keys(const json_t *from, const char *const *keys)
{
	json_t *copy = allocated(json_object());

	for (; *keys; keys++)
		json_object_set_nocheck(copy, *keys, json_object_get(from, *keys));
	return copy;
}

#define COPY_KEYS(from, ...) copy_keys((from), (const char *const[]){ __VA_ARGS__, NULL })

/* Maps each row's text under `key` to a pointer to that row. */
static Map index_by(const json_t *rows, const char *key)
{
	Map index = { 0 };
	const json_t *row;
	size_t i;

	json_array_foreach (rows, i, row)
		*MAP_ENSURE(&index, json_text_at(row, key), const json_t *) = row;
	return index;
}

static const json_t *find_row(const Map *index, const char *key)
{
	const json_t *const *row = map_find(index, key);

	return row ? *row : NULL;
}

/* More than three decimals would show only noise from the scheduler's ticks. */
static json_t *json_cores(double cores)
{
	return isfinite(cores) ? json_real(round(cores * 1000) / 1000) : json_null();
}

/* A counter that has fallen belongs to a new cgroup, so it started at 0 within the interval. */
static double rate(const json_t *before, const json_t *after, const char *key, double seconds)
{
	double from = json_number_at(before, key), to = json_number_at(after, key);

	return (to >= from ? to - from : to) / seconds;
}

static json_t *add_rates(json_t *row, const json_t *before, const json_t *after, double seconds)
{
	const JsonEntry entries[] = {
		{ "used_cores", json_cores(rate(before, after, "cpu_seconds", seconds)) },
		{ "throttled_cores",
		  json_cores(rate(before, after, "throttled_seconds", seconds)) },
	};

	return json_add_entries(row, entries, COUNT_OF(entries));
}

static json_t *jobs_with_rates(const json_t *earlier, const json_t *later, double seconds)
{
	AUTO_MAP Map earlier_rows = index_by(json_object_get(earlier, "running"), "id");
	json_t *rows = allocated(json_array()), *job;
	size_t i;

	json_array_foreach (json_object_get(later, "running"), i, job)
		json_array_append_new(rows,
				      add_rates(allocated(json_copy(job)),
						find_row(&earlier_rows, json_text_at(job, "id")),
						job, seconds));
	return rows;
}

/* The jobs without a group share no cgroup, so their row is the sum of their own rows. */
static void add_ungrouped(json_t *groups, const json_t *jobs, bool has_rates)
{
	double granted = 0, used = has_rates ? 0 : NAN, throttled = used;
	json_int_t count = 0;
	const json_t *job;
	size_t i;

	json_array_foreach (jobs, i, job)
		if (text_equal(json_text_at(job, "group"), NO_GROUP)) {
			count++;
			granted += json_number_at(job, "granted_cores");
			used += json_number_at(job, "used_cores");
			throttled += json_number_at(job, "throttled_cores");
		}
	if (count > 0)
		json_array_append_new(groups, json_pack("{ss sI sf sn so so}", "name", NO_GROUP,
							"jobs", count, "granted_cores", granted,
							"cap_cores", "used_cores", json_cores(used),
							"throttled_cores", json_cores(throttled)));
}

static void add_groups(json_t *groups, const json_t *earlier, const json_t *later, double seconds)
{
	AUTO_MAP Map earlier_rows = index_by(json_object_get(earlier, "groups"), "name");
	const json_t *group;
	size_t i;

	json_array_foreach (json_object_get(later, "groups"), i, group) {
		const json_t *before = find_row(&earlier_rows, json_text_at(group, "name"));

		if (json_number_at(group, "jobs") == 0)
			continue;

		json_t *row = COPY_KEYS(group, "name", "jobs", "granted_cores", "cap_cores");
		json_array_append_new(groups, add_rates(row, before, group, seconds));
	}
}

json_t *top_rates(const json_t *earlier, const json_t *later)
{
	double seconds = earlier ? json_number_at(later, "monotonic_seconds") -
					   json_number_at(earlier, "monotonic_seconds")
				 : NAN;
	json_t *jobs = jobs_with_rates(earlier, later, seconds), *groups = allocated(json_array());

	add_ungrouped(groups, jobs, earlier != NULL);
	add_groups(groups, earlier, later, seconds);

	const JsonEntry entries[] = {
		{ "used_cores", json_cores(rate(earlier, later, "cpu_seconds", seconds)) },
		{ "groups", groups },
		{ "jobs", jobs },
	};
	return json_add_entries(COPY_KEYS(later, "node", "trouble", "paused", "cores"), entries,
				COUNT_OF(entries));
}
