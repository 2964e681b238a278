#include <errno.h>

#include "cli/commands.h"
#include "common/log.h"
#include "common/text.h"
#include "display/progress.h"
#include "display/table.h"
#include "simulator/plot.h"
#include "simulator/replay.h"

static const Column columns[] = {
	{ "GROUP", "name", CELL_TREE },
	{ "POOL SHARE", "pool_share", CELL_PERCENT },
	{ "JOBS", "jobs", CELL_COUNT },
	{ "ERROR", "share_error", CELL_PERCENT },
	{ "(FLAT)", "flat_share_error", CELL_PERCENT },
	{ "MEAN WAIT H", "mean_wait_seconds", CELL_HOURS },
	{ "(FLAT)", "flat_mean_wait_seconds", CELL_HOURS },
	{ "P95 WAIT H", "p95_wait_seconds", CELL_HOURS },
	{ "(FLAT)", "flat_p95_wait_seconds", CELL_HOURS },
	{ 0 },
};

static const struct {
	const char *key;
	const char *phrase; /* NULL if the warning is about lines, and not jobs */
} skips[SKIP_COUNT] = {
	[SKIP_UNREADABLE] = { "unreadable", NULL },
	[SKIP_INCOMPLETE] = { "incomplete", "without a submit time, a run time or a size" },
	[SKIP_PARTIAL] = { "partial", "with a status of 2 to 4, which marks part of another" },
	[SKIP_OVER_POOL] = { "over_pool", "wider than the pool" },
	[SKIP_OVER_CAP] = { "over_cap", "wider than the group's cap" },
};

static char *join_with_commas(const OptionList *list)
{
	char *text = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < list->count; i++)
		fprintf(out, "%s,", list->values[i]);
	fclose(out);
	return allocated(text);
}

static int load_workload(const Policy *policy, const OptionList *maps, const char *path,
			 double cores, Workload **workload, Error *error)
{
	AUTO_FREE char *map = join_with_commas(maps);
	AUTO(mapping_free) Mapping *mapping = NULL;
	AUTO(trace_free) Trace *trace = NULL;

	int r = mapping_new(policy, map, &mapping, error);
	if (r >= 0)
		r = trace_read(path, &trace, error);
	if (r < 0)
		return r;
	if (trace->unreadable_count > 0)
		log_warning("Skipped %zu line%s that cannot be read. The first is %s",
			    trace->unreadable_count, plural_s(trace->unreadable_count),
			    trace->first_unreadable.text);
	return workload_new(trace, mapping, (uint64_t)cores, workload, error);
}

static void warn_of_left_out(const Workload *workload)
{
	for (Skip skip = 0; skip < SKIP_COUNT; skip++)
		if (workload->skipped[skip] > 0 && skips[skip].phrase)
			log_warning("Skipped %zu job%s %s.", workload->skipped[skip],
				    plural_s(workload->skipped[skip]), skips[skip].phrase);

	size_t named = workload->unmapped - workload->anonymous;
	if (workload->anonymous > 0)
		log_warning("Put %zu job%s without a user or a group in " NO_GROUP
			    ". To choose another group, give --map g-1=GROUP.",
			    workload->anonymous, plural_s(workload->anonymous));
	if (named > 0)
		log_warning("Put %zu job%s in " NO_GROUP ", for want of a group. See --map.", named,
			    plural_s(named));
}

static Outcome *replay_with_bar(const Workload *workload, Model model, const char *label)
{
	ProgressBar bar = progress_begin(label);
	Outcome *outcome = replay_run(workload, model, progress_show, &bar);

	progress_end(&bar);
	return outcome;
}

static json_t *view_wait(const GroupOutcome *group, double seconds)
{
	return group->job_count > 0 ? json_real(seconds) : json_null();
}

static json_t *view_group(const Group *group, const Outcome *cgquota, const Outcome *flat)
{
	const GroupOutcome *ours = &cgquota->groups[group->index];
	const GroupOutcome *theirs = &flat->groups[group->index];

	/* clang-format off */
	return allocated(json_pack("{ss sf sI sf sf so so so so}",
		"name", group->name,
		"pool_share", group_shown_share(group),
		"jobs", (json_int_t)ours->job_count,
		"share_error", outcome_share_error(cgquota, group->index),
		"flat_share_error", outcome_share_error(flat, group->index),
		"mean_wait_seconds", view_wait(ours, ours->mean_wait_seconds),
		"flat_mean_wait_seconds", view_wait(theirs, theirs->mean_wait_seconds),
		"p95_wait_seconds", view_wait(ours, ours->p95_wait_seconds),
		"flat_p95_wait_seconds", view_wait(theirs, theirs->p95_wait_seconds)));
	/* clang-format on */
}

static json_t *view_replays(const Outcome *cgquota, const Outcome *flat)
{
	const Workload *workload = cgquota->workload;
	const Policy *policy = &workload->groups.policy;
	json_t *groups = allocated(json_array()), *skipped = allocated(json_object());

	for (size_t i = 0; i < policy->group_count; i++)
		json_array_append_new(groups, view_group(policy->groups[i], cgquota, flat));
	for (Skip skip = 0; skip < SKIP_COUNT; skip++)
		json_object_set_new(skipped, skips[skip].key,
				    json_integer((json_int_t)workload->skipped[skip]));

	/* clang-format off */
	return allocated(json_pack("{sI sI sI so sf sf sf sf so}",
		"pool_cores", (json_int_t)workload->cores,
		"jobs", (json_int_t)workload->job_count,
		"unmapped_jobs", (json_int_t)workload->unmapped,
		"skipped_jobs", skipped,
		"share_error", outcome_top_level_error(cgquota),
		"flat_share_error", outcome_top_level_error(flat),
		"net_share_error", outcome_top_level_net_error(cgquota),
		"flat_net_share_error", outcome_top_level_net_error(flat),
		"groups", groups));
	/* clang-format on */
}

static void print_replays(const Outcome *cgquota, const Outcome *flat, const Format *format)
{
	AUTO_JSON json_t *view = view_replays(cgquota, flat);

	print_view(format, view, columns, json_object_get(view, "groups"));
	if (format->json || format->csv)
		return;
	printf("\nTop-level share error: %.2f%% with cgquota, %.2f%% in the flat order.\n",
	       100 * outcome_top_level_error(cgquota), 100 * outcome_top_level_error(flat));
	printf("Net over the whole replay: %.2f%% and %.2f%%.\n",
	       100 * outcome_top_level_net_error(cgquota), 100 * outcome_top_level_net_error(flat));
}

static int save_plot(const char *path, const char *trace, const Outcome *cgquota,
		     const Outcome *flat, Error *error)
{
	FILE *file = fopen(path, "we");
	if (!file)
		return fail_errno(error, -errno, "Cannot write %s", path);

	plot_write(file, text_equal(trace, "-") ? "Trace" : basename(trace), cgquota, flat);
	bool failed = ferror(file);
	if (fclose(file) != 0 || failed)
		return fail_errno(error, -errno, "Cannot write %s", path);
	return 0;
}

int simulate_main(Usage *usage, int argc, char **argv)
{
	const char *path = POLICY_PATH, *cores = NULL, *svg = NULL;
	AUTO_OPTION_LIST OptionList maps = { 0 };
	AUTO(policy_unref) Policy *policy = NULL;
	AUTO(workload_free) Workload *workload = NULL;
	Format format = { 0 };
	bool exact = false;
	Error error;

	usage->operands = "TRACE";
	usage->operand_count = 1;
	usage->options = (const Option[]){
		{ "cores", "N", "the size of the pool (PoolCores=)", .text = &cores },
		{ "map", "gN=GROUP,uN=GROUP",
		  "place the trace's group or user N (in a group named gN or uN)", .list = &maps },
		{ "no-oversubscription", NULL,
		  "turn that off in the flat model too, to compare the orders alone",
		  .flag = &exact },
		{ "svg", "FILE", "also draw a plot", .text = &svg },
		POLICY_OPTION(&path),
		JSON_OPTION(&format.json),
		CSV_OPTION(&format.csv),
		{ 0 },
	};
	usage->example =
		"cgquota simulate --cores 1000 --map g4=LongJobs --svg plot.svg trace.swf.gz";
	const char *trace = options_parse(usage, argc, argv)[0];
	format_check(&format, usage);

	double pool_cores;
	int r = load_pool(usage, path, cores, &policy, &pool_cores, &error);
	if (r < 0)
		return conclude(r, &error);
	if (pool_cores <= 0)
		usage_fail(usage, "the pool needs a size: give --cores, or set PoolCores=");

	r = load_workload(policy, &maps, trace, pool_cores, &workload, &error);
	if (r < 0)
		return conclude(r, &error);
	warn_of_left_out(workload);

	AUTO(outcome_free) Outcome *cgquota = replay_with_bar(workload, MODEL_CGQUOTA, "cgquota");
	AUTO(outcome_free)
	Outcome *flat =
		replay_with_bar(workload, exact ? MODEL_FLAT_EXACT : MODEL_FLAT, "flat order");
	print_replays(cgquota, flat, &format);
	return conclude(svg ? save_plot(svg, trace, cgquota, flat, &error) : 0, &error);
}
