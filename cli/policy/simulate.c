/* cgquota simulate: replays a trace of jobs with cgquota and with HTCondor alone, and compares. */
#include <errno.h>

#include "cli/policy/commands.h"
#include "common/log.h"
#include "common/text.h"
#include "display/view.h"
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
	const char *phrase; /* NULL for lines, which have a warning of their own */
} skip_reasons[SKIP_COUNT] = {
	[SKIP_UNREADABLE] = { "unreadable", NULL },
	[SKIP_INCOMPLETE] = { "incomplete", "without a submit time, a run time or a size" },
	[SKIP_PARTIAL] = { "partial",
			   "with a status of 2 to 4, which means that the line is only one part of a job" },
	[SKIP_OVER_POOL] = { "over_pool", "with more cores than the pool has" },
	[SKIP_OVER_CAP] = { "over_cap", "with more cores than the group's cap allows" },
};

static int load_workload(const Policy *policy, const OptionList *maps, const char *path,
			 double cores, Workload **workload, Error *error)
{
	AUTO(mapping_free) Mapping *mapping = mapping_new(policy);
	AUTO(trace_free) Trace *trace = NULL;
	int r = 0;

	for (size_t i = 0; r >= 0 && i < maps->count; i++)
		r = mapping_add(mapping, maps->values[i], error);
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

static void warn_about_jobs(const Workload *workload)
{
	for (SkipReason skip = 0; skip < SKIP_COUNT; skip++)
		if (workload->skipped[skip] > 0 && skip_reasons[skip].phrase)
			log_warning("Skipped %zu job%s %s.", workload->skipped[skip],
				    plural_s(workload->skipped[skip]), skip_reasons[skip].phrase);

	size_t named = workload->unmapped - workload->anonymous;
	if (workload->anonymous > 0)
		log_warning("Put %zu job%s without a user or a group in " NO_GROUP
			    ". To choose another group, give --map g-1=GROUP.",
			    workload->anonymous, plural_s(workload->anonymous));
	if (named > 0)
		log_warning(
			"Put %zu job%s in " NO_GROUP
			", because no group of the policy matches. To choose groups, give --map.",
			named, plural_s(named));
}

typedef struct ProgressBar {
	const char *label;
	int percent; /* as last drawn */
} ProgressBar;

static void draw_progress(double done, void *context)
{
	static const char full[] = "########################################";
	int width = (int)strlen(full), percent = (int)(100 * done);
	ProgressBar *bar = context;

	if (percent != bar->percent)
		fprintf(stderr, "\r%-10s [%-*.*s] %3d%%", bar->label, width, width * percent / 100,
			full, percent);
	bar->percent = percent;
}

static Outcome *replay_with_bar(const Workload *workload, Model model, const char *label)
{
	if (!isatty(STDERR_FILENO))
		return replay_run(workload, model, NULL, NULL);

	Outcome *outcome = replay_run(workload, model, draw_progress, &(ProgressBar){ label, -1 });
	fputs("\r\033[K", stderr);
	return outcome;
}

static json_t *view_group(const Group *group, const Outcome *cgquota, const Outcome *flat)
{
	const GroupOutcome *with_cgquota = &cgquota->groups[group->index];
	const GroupOutcome *with_flat = &flat->groups[group->index];
	bool has_jobs = with_cgquota->job_count > 0;

	/* clang-format off */
	return allocated(json_pack("{ss sf sI sf sf so so so so}",
		"name", group->name,
		"pool_share", group_shown_share(group),
		"jobs", (json_int_t)with_cgquota->job_count,
		"share_error", outcome_share_error(cgquota, group->index),
		"flat_share_error", outcome_share_error(flat, group->index),
		"mean_wait_seconds", json_real_if(has_jobs, with_cgquota->mean_wait_seconds),
		"flat_mean_wait_seconds", json_real_if(has_jobs, with_flat->mean_wait_seconds),
		"p95_wait_seconds", json_real_if(has_jobs, with_cgquota->p95_wait_seconds),
		"flat_p95_wait_seconds", json_real_if(has_jobs, with_flat->p95_wait_seconds)));
	/* clang-format on */
}

static json_t *view_replays(const Outcome *cgquota, const Outcome *flat)
{
	const Workload *workload = cgquota->workload;
	const Policy *policy = &workload->groups.policy;
	json_t *groups = allocated(json_array()), *skipped = allocated(json_object());

	for (size_t i = 0; i < policy->group_count; i++)
		json_array_append_new(groups, view_group(policy->groups[i], cgquota, flat));
	for (SkipReason skip = 0; skip < SKIP_COUNT; skip++)
		json_object_set_new(skipped, skip_reasons[skip].key,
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

	print_view(format, view, "groups", columns);
	if (format->json || format->csv)
		return;
	printf("\nTop-level share error: %.2f%% with cgquota, %.2f%% in HTCondor's flat order.\n",
	       100 * outcome_top_level_error(cgquota), 100 * outcome_top_level_error(flat));
	printf("Net error over the whole replay: %.2f%% with cgquota, %.2f%% in the flat order.\n",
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

int simulate_main(Usage *usage, int argc, char **argv, Error *error)
{
	const char *path = POLICY_PATH, *cores = NULL, *svg = NULL;
	AUTO_OPTION_LIST OptionList maps = { 0 };
	AUTO(policy_unref) Policy *policy = NULL;
	AUTO(workload_free) Workload *workload = NULL;
	Format format = { 0 };
	bool exact = false;

	usage->operands = "TRACE";
	usage->operand_count = 1;
	usage->options = (const Option[]){
		CORES_OPTION(&cores),
		{ "map", "gN=GROUP,uN=GROUP",
		  "put the jobs of the trace's group or user N in GROUP (default: the group named gN or uN)",
		  .list = &maps },
		{ "no-oversubscription", NULL,
		  "turn off quota oversubscription for HTCondor alone too, so that only the order of groups differs",
		  .flag = &exact },
		{ "svg", "FILE", "also draw a plot in this SVG file", .text = &svg },
		POLICY_OPTION(&path),
		FORMAT_OPTIONS(&format),
		{ 0 },
	};
	usage->example =
		"cgquota simulate --cores 1000 --map g4=LongJobs --svg plot.svg trace.swf.gz";
	const char *trace = options_parse(usage, argc, argv)[0];
	format_check(&format, usage);

	double pool_cores;
	int r = load_policy_for_pool(usage, path, cores, &policy, &pool_cores, error);
	if (r < 0)
		return r;
	if (pool_cores <= 0)
		usage_fail(
			usage,
			"the size of the pool is not known: give --cores, or set PoolCores= in the policy");

	r = load_workload(policy, &maps, trace, pool_cores, &workload, error);
	if (r < 0)
		return r;
	warn_about_jobs(workload);

	AUTO(outcome_free) Outcome *cgquota = replay_with_bar(workload, MODEL_CGQUOTA, "cgquota");
	AUTO(outcome_free)
	Outcome *flat =
		replay_with_bar(workload, exact ? MODEL_FLAT_EXACT : MODEL_FLAT, "flat order");
	print_replays(cgquota, flat, &format);
	return svg ? save_plot(svg, trace, cgquota, flat, error) : 0;
}
