#include "cli/top/tree.h"

#include <math.h>
#include <sys/param.h>

#include "common/text.h"
#include "display/table.h"
#include "policy/policy.h"

#define GAUGE_WIDTH 10

/* Use is measured over a short time, so it takes this much to count as more than the share. */
#define SURPLUS_FACTOR 1.1
#define CORES_SHOWN_MIN 0.005

#define SOON_SECONDS 600
#define VERY_SOON_SECONDS 60

const char *const job_order_names[ORDER_COUNT] = {
	[ORDER_ID] = "id",
	[ORDER_USED] = "used",
	[ORDER_LEFT] = "left",
};

typedef struct SortedJob {
	const json_t *job;
	const char *group;
	double key;
	uint64_t id;
} SortedJob;

/* Groups and jobs are both in tree order, and are taken from the front. */
typedef struct Walk {
	Grid *grid;
	const json_t *groups;
	size_t next_group;
	const SortedJob *next_job, *end_of_jobs;
} Walk;

static double number_or(const json_t *row, const char *key, double otherwise)
{
	const json_t *value = json_object_get(row, key);

	return json_is_number(value) ? json_number_value(value) : otherwise;
}

/* As the groups are listed: those in no group come first. */
static int compare_groups(const char *a, const char *b)
{
	int ungrouped = text_equal(b, NO_GROUP) - text_equal(a, NO_GROUP);

	return ungrouped != 0 ? ungrouped : group_name_compare(a, b);
}

static int compare_jobs(const void *left, const void *right)
{
	const SortedJob *a = left, *b = right;
	int order = compare_groups(a->group, b->group);

	if (order == 0)
		order = (a->key > b->key) - (a->key < b->key);
	return order != 0 ? order : (a->id > b->id) - (a->id < b->id);
}

static SortedJob *sort_jobs(const json_t *jobs, size_t count, JobOrder order)
{
	SortedJob *sorted = NEW(SortedJob, count);

	for (size_t i = 0; i < count; i++) {
		const json_t *job = json_array_get(jobs, i);
		const double key_for[ORDER_COUNT] = {
			[ORDER_USED] = -json_number_at(job, "used_cores"),
			[ORDER_LEFT] = number_or(job, "seconds_left", INFINITY),
		};

		sorted[i] = (SortedJob){ job, json_text_at(job, "group"), key_for[order],
					 strtoull(json_text_at(job, "id"), NULL, 10) };
	}
	qsort(sorted, count, sizeof(SortedJob), compare_jobs);
	return sorted;
}

char *top_gauge(double used, double all, size_t width)
{
	static const char full[] = "■", empty[] = "·";
	char *gauge = NEW(char, width * sizeof(full)), *end = gauge;

	for (size_t i = 0; i < width; i++)
		end = stpcpy(end, used * (double)width > all * ((double)i + 0.5) ? full : empty);
	return gauge;
}

static void add_taken(Grid *grid, char *taken, Style style)
{
	grid_add_cell(grid, taken, style);
	free(taken);
}

/* Leaves the cell empty for NAN. */
static void add_cores(Grid *grid, double cores, Style style)
{
	add_taken(grid, isnan(cores) ? string_copy("") : string_format("%.2f", cores), style);
}

static void add_use(Grid *grid, const json_t *row, Style style)
{
	double granted = json_number_at(row, "granted_cores");
	double used = number_or(row, "used_cores", NAN);
	double throttled = json_number_at(row, "throttled_cores");
	bool capped = json_is_number(json_object_get(row, "cap_cores"));
	bool surplus = used > granted * SURPLUS_FACTOR + CORES_SHOWN_MIN;
	AUTO_FREE char *gauge = top_gauge(used, granted, GAUGE_WIDTH - surplus);
	Style gauge_style = used >= CORES_SHOWN_MIN ? STYLE_GOOD : STYLE_FAINT;

	add_cores(grid, granted, style);
	add_cores(grid, used, style);
	add_taken(grid, string_format("%s%s", gauge, surplus ? "+" : ""),
		  surplus ? STYLE_WARNING : gauge_style);
	add_cores(grid, capped ? throttled : NAN,
		  throttled >= CORES_SHOWN_MIN ? STYLE_WARNING : STYLE_FAINT);
}

/* Rounded down to its two largest units. */
static DurationText format_roughly(double seconds)
{
	uint64_t usec = (uint64_t)seconds * USEC_PER_SEC;

	if (usec >= USEC_PER_HOUR)
		usec -= usec % (usec >= USEC_PER_DAY ? USEC_PER_HOUR : USEC_PER_MINUTE);
	return duration_format(usec);
}

static void add_time_left(Grid *grid, const json_t *job)
{
	double left = number_or(job, "seconds_left", INFINITY);
	double unenforced = number_or(job, "runtime_seconds_left", INFINITY);
	Style style = left < SOON_SECONDS ? STYLE_WARNING : STYLE_PLAIN;

	if (isfinite(left))
		grid_add_cell(grid, format_roughly(left).text,
			      left < VERY_SOON_SECONDS ? STYLE_BAD : style);
	else if (isfinite(unenforced))
		add_taken(grid, string_format("(%s)", format_roughly(unenforced).text),
			  STYLE_FAINT);
	else
		grid_add_cell(grid, NO_VALUE, STYLE_FAINT);
}

static void add_job(Grid *grid, const json_t *job, const char *stem, bool last)
{
	const char *state = json_text_at(job, "state");
	bool running = text_equal(state, job_state_names[JOB_RUNNING]);
	bool nice = json_is_true(json_object_get(job, "nice"));

	grid_add_cell(grid, json_text_at(job, "id"), STYLE_PLAIN);
	add_taken(grid, string_format("%s%s %s", stem, last ? "└" : "├", json_text_at(job, "user")),
		  STYLE_PLAIN);
	add_use(grid, job, STYLE_PLAIN);
	add_time_left(grid, job);
	grid_add_cell(grid, running && nice ? "nice" : state,
		      running ? STYLE_FAINT : style_of_state(state));
	add_cores(grid, number_or(job, "cap_cores", NAN), STYLE_PLAIN);
	grid_add_cell(grid, json_text_at(job, "scheduler_job"), STYLE_PLAIN);
	grid_add_cell(grid, format_roughly(json_number_at(job, "wall_seconds")).text, STYLE_PLAIN);
}

static void add_group(Grid *grid, const json_t *group, const char *stem, const char *fork)
{
	const char *name = json_text_at(group, "name"), *dot = strrchr(name, '.');
	size_t jobs = (size_t)json_number_at(group, "jobs");

	grid_add_cell(grid, "", STYLE_PLAIN);
	add_taken(grid, string_format("%s%s%s", stem, fork, dot ? dot + 1 : name), STYLE_STRONG);
	add_use(grid, group, STYLE_STRONG);
	grid_add_cell(grid, "", STYLE_PLAIN);
	add_taken(grid, string_format("%zu job%s", jobs, plural_s(jobs)), STYLE_PLAIN);
	add_cores(grid, number_or(group, "cap_cores", NAN), STYLE_STRONG);
	grid_add_cell(grid, "", STYLE_PLAIN);
	grid_add_cell(grid, "", STYLE_PLAIN);
}

/* 1 at the top, and 0 past the last group. */
static unsigned depth_at(const Walk *walk, size_t index)
{
	const json_t *group = json_array_get(walk->groups, index);

	return group ? MAX(group_name_depth(json_text_at(group, "name")), 1) : 0;
}

static bool has_later_sibling(const Walk *walk, size_t index)
{
	unsigned depth = depth_at(walk, index);

	do
		index++;
	while (depth_at(walk, index) > depth);
	return depth_at(walk, index) == depth;
}

static bool next_job_is_in(const Walk *walk, const char *group)
{
	return walk->next_job < walk->end_of_jobs &&
	       compare_groups(walk->next_job->group, group) <= 0;
}

/* The next group, its own jobs, and its subgroups. `stem` has the lines that pass at their left. */
static void add_subtree(Walk *walk, const char *stem)
{
	size_t index = walk->next_group++;
	const json_t *group = json_array_get(walk->groups, index);
	const char *name = json_text_at(group, "name");
	unsigned depth = depth_at(walk, index);
	bool last = !has_later_sibling(walk, index);
	bool has_subgroups = depth_at(walk, index + 1) > depth;
	AUTO_FREE char *inner = string_format("%s%s", stem, depth == 1 ? "" : last ? "  " : "│ ");

	add_group(walk->grid, group, stem, depth == 1 ? "" : last ? "└ " : "├ ");
	while (next_job_is_in(walk, name)) {
		const json_t *job = walk->next_job++->job;
		add_job(walk->grid, job, inner, !has_subgroups && !next_job_is_in(walk, name));
	}
	while (depth_at(walk, walk->next_group) > depth)
		add_subtree(walk, inner);
}

Grid *top_tree(const json_t *view, JobOrder order, bool groups_only)
{
	/* A narrow terminal loses the last of these. */
	static const struct {
		const char *heading;
		Content content;
	} columns[] = {
		{ "JOB", CONTENT_NUMBER },      { "GROUP / USER", CONTENT_NAME },
		{ "ENTITLED", CONTENT_NUMBER }, { "USED", CONTENT_NUMBER },
		{ "", CONTENT_WHOLE },          { "THROTTLED", CONTENT_NUMBER },
		{ "LEFT", CONTENT_NUMBER },     { "STATE", CONTENT_WHOLE },
		{ "CAP", CONTENT_NUMBER },      { "HTCONDOR", CONTENT_WHOLE },
		{ "WALL", CONTENT_NUMBER },
	};
	const json_t *jobs = json_object_get(view, "jobs");
	size_t count = groups_only ? 0 : json_array_size(jobs);
	AUTO_FREE SortedJob *sorted = sort_jobs(jobs, count, order);
	Walk walk = { grid_new(), json_object_get(view, "groups"), 0, sorted, sorted + count };

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		grid_add_column(walk.grid, columns[i].heading, columns[i].content);
	while (walk.next_group < json_array_size(walk.groups))
		add_subtree(&walk, "");
	return walk.grid;
}
