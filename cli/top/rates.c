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

/* Copies the rows of the array `list`, and adds their rates. The text under `key` names a row. */
static json_t *rows_with_rates(const json_t *earlier, const json_t *later, const char *list,
			       const char *key, double seconds)
{
	AUTO_MAP Map earlier_rows = { 0 };
	json_t *rows = allocated(json_array()), *row;
	size_t i;

	json_array_foreach (json_object_get(earlier, list), i, row)
		*MAP_ENSURE(&earlier_rows, json_text_at(row, key), json_t *) = row;

	json_array_foreach (json_object_get(later, list), i, row) {
		/* A group without jobs is not shown. */
		if (json_object_get(row, "jobs") && json_number_at(row, "jobs") == 0)
			continue;

		const json_t *before = *MAP_ENSURE(&earlier_rows, json_text_at(row, key), json_t *);
		const JsonEntry rates[] = {
			{ "used_cores", json_cores(rate(before, row, "cpu_seconds", seconds)) },
			{ "throttled_cores",
			  json_cores(rate(before, row, "throttled_seconds", seconds)) },
		};
		json_array_append_new(
			rows, json_add_entries(allocated(json_copy(row)), rates, COUNT_OF(rates)));
	}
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

json_t *top_rates(const json_t *earlier, const json_t *later)
{
	double seconds = earlier ? json_number_at(later, "monotonic_seconds") -
					   json_number_at(earlier, "monotonic_seconds")
				 : NAN;
	AUTO_JSON json_t *busy_groups = rows_with_rates(earlier, later, "groups", "name", seconds);
	json_t *jobs = rows_with_rates(earlier, later, "running", "id", seconds);
	json_t *groups = allocated(json_array());

	add_ungrouped(groups, jobs, earlier != NULL);
	for (size_t i = 0; i < json_array_size(busy_groups); i++)
		json_array_append_new(groups, COPY_KEYS(json_array_get(busy_groups, i), "name",
							"jobs", "granted_cores", "cap_cores",
							"used_cores", "throttled_cores"));

	const JsonEntry entries[] = {
		{ "used_cores", json_cores(rate(earlier, later, "cpu_seconds", seconds)) },
		{ "groups", groups },
		{ "jobs", jobs },
	};
	return json_add_entries(COPY_KEYS(later, "node", "trouble", "paused", "cores"), entries,
				COUNT_OF(entries));
}
