#include "cli/top/tree.h"

#include <math.h>
#include <sys/param.h>

#include "common/text.h"
#include "display/table.h"
#include "policy/policy.h"

#define GAUGE_WIDTH 10

/* A short measurement is noisy, so use must pass the share by this factor to be marked. */
#define OVER_SHARE_FACTOR 1.1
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

/* The groups and the jobs are both in tree order, so one pass over both builds the tree. */
typedef struct TreeBuilder {
	Grid *grid;
	const json_t *groups;
	size_t next_group;
	const SortedJob *next_job, *end_of_jobs;
} TreeBuilder;

static double number_or(const json_t *row, const char *key, double fallback)
{
	const json_t *value = json_object_get(row, key);

	return json_is_number(value) ? json_number_value(value) : fallback;
}

/* This is the order of the groups in the view: the jobs without a group come first. */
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

/* Leaves the cell empty for NAN. */
static void add_cores(Grid *grid, double cores, Style style)
{
	if (isnan(cores))
		grid_add_cell(grid, "", style);
	else
		grid_add_format(grid, style, "%.2f", cores);
}

static void add_use(Grid *grid, const json_t *row, Style style)
{
	double granted = json_number_at(row, "granted_cores");
	double used = number_or(row, "used_cores", NAN);
	double throttled = json_number_at(row, "throttled_cores");
	bool capped = json_is_number(json_object_get(row, "cap_cores"));
	bool over_share = used > granted * OVER_SHARE_FACTOR + CORES_SHOWN_MIN;
	AUTO_FREE char *gauge = top_gauge(used, granted, GAUGE_WIDTH - over_share);
	Style gauge_style = used >= CORES_SHOWN_MIN ? STYLE_GOOD : STYLE_FAINT;

	add_cores(grid, granted, style);
	add_cores(grid, used, style);
	grid_add_format(grid, over_share ? STYLE_WARNING : gauge_style, "%s%s", gauge,
			over_share ? "+" : "");
	add_cores(grid, capped ? throttled : NAN,
		  throttled >= CORES_SHOWN_MIN ? STYLE_WARNING : STYLE_FAINT);
}

/* Rounds down to the two largest units, such as days and hours. */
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
	double unenforced_left = number_or(job, "runtime_seconds_left", INFINITY);
	Style style = left < SOON_SECONDS ? STYLE_WARNING : STYLE_PLAIN;

	if (isfinite(left))
		grid_add_cell(grid, format_roughly(left).text,
			      left < VERY_SOON_SECONDS ? STYLE_BAD : style);
	else if (isfinite(unenforced_left))
		grid_add_format(grid, STYLE_FAINT, "(%s)", format_roughly(unenforced_left).text);
	else
		grid_add_cell(grid, NO_VALUE, STYLE_FAINT);
}

static void add_job(Grid *grid, const json_t *job, const char *prefix, bool last)
{
	const char *state = json_text_at(job, "state");
	bool running = text_equal(state, job_state_names[JOB_RUNNING]);
	bool nice = json_is_true(json_object_get(job, "nice"));

	grid_add_cell(grid, json_text_at(job, "id"), STYLE_PLAIN);
	grid_add_format(grid, STYLE_PLAIN, "%s%s %s", prefix, last ? "└" : "├",
			json_text_at(job, "user"));
	add_use(grid, job, STYLE_PLAIN);
	add_time_left(grid, job);
	grid_add_cell(grid, running && nice ? "nice" : state,
		      running ? STYLE_FAINT : style_of_state(state));
	add_cores(grid, number_or(job, "cap_cores", NAN), STYLE_PLAIN);
	grid_add_cell(grid, json_text_at(job, "scheduler_job"), STYLE_PLAIN);
	grid_add_cell(grid, format_roughly(json_number_at(job, "wall_seconds")).text, STYLE_PLAIN);
}

static void add_group(Grid *grid, const json_t *group, const char *prefix, const char *branch)
{
	const char *name = json_text_at(group, "name"), *dot = strrchr(name, '.');
	size_t jobs = (size_t)json_number_at(group, "jobs");

	grid_add_cell(grid, "", STYLE_PLAIN);
	grid_add_format(grid, STYLE_BOLD, "%s%s%s", prefix, branch, dot ? dot + 1 : name);
	add_use(grid, group, STYLE_BOLD);
	grid_add_cell(grid, "", STYLE_PLAIN);
	grid_add_format(grid, STYLE_PLAIN, "%zu job%s", jobs, plural_s(jobs));
	add_cores(grid, number_or(group, "cap_cores", NAN), STYLE_BOLD);
	grid_add_cell(grid, "", STYLE_PLAIN);
	grid_add_cell(grid, "", STYLE_PLAIN);
}

/* Returns 1 for a top-level group, and 0 past the last group. */
static unsigned depth_at(const TreeBuilder *builder, size_t index)
{
	const json_t *group = json_array_get(builder->groups, index);

	return group ? MAX(group_name_depth(json_text_at(group, "name")), 1) : 0;
}

static bool has_later_sibling(const TreeBuilder *builder, size_t index)
{
	unsigned depth = depth_at(builder, index);

	do
		index++;
	while (depth_at(builder, index) > depth);
	return depth_at(builder, index) == depth;
}

static bool next_job_is_in(const TreeBuilder *builder, const char *group)
{
	return builder->next_job < builder->end_of_jobs &&
	       compare_groups(builder->next_job->group, group) <= 0;
}

/* Adds the next group, its jobs and its subgroups. `prefix` has the tree's lines to their left. */
static void add_subtree(TreeBuilder *builder, const char *prefix)
{
	size_t index = builder->next_group++;
	const json_t *group = json_array_get(builder->groups, index);
	const char *name = json_text_at(group, "name");
	unsigned depth = depth_at(builder, index);
	bool last = !has_later_sibling(builder, index);
	bool has_subgroups = depth_at(builder, index + 1) > depth;
	AUTO_FREE char *child_prefix = string_format("%s%s", prefix,
						     depth == 1 ? ""
						     : last     ? "  "
								: "│ ");

	add_group(builder->grid, group, prefix, depth == 1 ? "" : last ? "└ " : "├ ");
	while (next_job_is_in(builder, name)) {
		const json_t *job = builder->next_job++->job;
		add_job(builder->grid, job, child_prefix,
			!has_subgroups && !next_job_is_in(builder, name));
	}
	while (depth_at(builder, builder->next_group) > depth)
		add_subtree(builder, child_prefix);
}

Grid *top_tree(const json_t *view, JobOrder order, bool groups_only)
{
	/* A narrow screen leaves out the last of these columns. */
	static const Column columns[] = {
		{ "JOB", .kind = CELL_COUNT },
		{ "GROUP / USER", .kind = CELL_TEXT },
		{ "ENTITLED", .kind = CELL_DECIMAL },
		{ "USED", .kind = CELL_DECIMAL },
		{ "", .kind = CELL_ID },
		{ "THROTTLED", .kind = CELL_DECIMAL },
		{ "LEFT", .kind = CELL_SECONDS },
		{ "STATE", .kind = CELL_STATE },
		{ "CAP", .kind = CELL_DECIMAL },
		{ "HTCONDOR", .kind = CELL_ID },
		{ "WALL", .kind = CELL_SECONDS },
		{ 0 },
	};
	const json_t *jobs = json_object_get(view, "jobs");
	size_t count = groups_only ? 0 : json_array_size(jobs);
	AUTO_FREE SortedJob *sorted = sort_jobs(jobs, count, order);
	TreeBuilder builder = { table_new(columns), json_object_get(view, "groups"), 0, sorted,
				sorted + count };

	while (builder.next_group < json_array_size(builder.groups))
		add_subtree(&builder, "");
	return builder.grid;
}
