/* Reads any bytes as a trace, replays that in each model, and draws the plot. */
#include <math.h>

#include "common/text.h"
#include "policy/quota.h"
#include "simulator/plot.h"
#include "simulator/replay.h"
#include "tests/fuzz/support.h"

#define MAP "g1=A,g2=A.x,g3=A.x.y,g4=A-b,g5=B,u9=B"
#define JOBS_MAX 200 /* a small gzipped input can hold far more */

/* A replay needs a cycle only when a job arrives or ends, however long it lasts. */
static void count_cycle(double done, void *context)
{
	size_t *cycles_left = context;

	REQUIRE(*cycles_left > 0 && done >= 0 && done <= 1);
	--*cycles_left;
}

static bool is_within(const Group *group, const Group *top)
{
	while (group && group != top)
		group = group->parent;
	return group != NULL;
}

static uint64_t cores_held(const Outcome *outcome, const Group *top, uint64_t seconds)
{
	const Workload *workload = outcome->workload;
	uint64_t cores = 0;

	for (size_t i = 0; i < workload->job_count; i++)
		if (outcome->start_seconds[i] <= seconds &&
		    seconds < outcome->start_seconds[i] + workload->jobs[i].run_seconds &&
		    is_within(workload_job_group(workload, i), top))
			cores += workload->jobs[i].cores;
	return cores;
}

static Outcome *replay_checked(const Workload *workload, Model model)
{
	size_t cycles_left = 2 * workload->job_count;
	Outcome *outcome = replay_run(workload, model, count_cycle, &cycles_left);

	for (size_t i = 0; i < workload->job_count; i++) {
		uint64_t start = outcome->start_seconds[i];

		REQUIRE(start >= workload->jobs[i].submit_seconds);
		for (const Group *top = workload_job_group(workload, i); top; top = top->parent)
			REQUIRE(cores_held(outcome, top, start) <= workload_cap(workload, top));
	}
	REQUIRE(isfinite(outcome_top_level_error(outcome)));
	REQUIRE(isfinite(outcome_top_level_net_error(outcome)));
	return outcome;
}

static void check_plot(const Outcome *cgquota, const Outcome *flat)
{
	TextStream stream;

	plot_write(text_stream_open(&stream), "<script>", cgquota, flat);
	AUTO_FREE char *svg = text_stream_close(&stream);
	REQUIRE(!strstr(svg, "<script>") && !strstr(svg, NO_GROUP));
	REQUIRE(!strstr(svg, "-nan") && !strstr(svg, "\"nan") && !strstr(svg, "\"inf"));
}

static void check_replays(const Trace *trace, Policy *policy, uint64_t cores)
{
	AUTO(mapping_free) Mapping *mapping = mapping_new(policy);
	AUTO(workload_free) Workload *workload = NULL;
	Error error = { "" };

	quota_compute_shares(policy, (double)cores);
	REQUIRE(mapping_add(mapping, MAP, &error) == 0);
	if (explained(workload_new(trace, mapping, cores, &workload, &error), &error) < 0)
		return;

	AUTO(outcome_free) Outcome *cgquota = replay_checked(workload, MODEL_CGQUOTA);
	AUTO(outcome_free) Outcome *flat = replay_checked(workload, MODEL_FLAT);
	outcome_free(replay_checked(workload, MODEL_FLAT_EXACT));
	check_plot(cgquota, flat);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t pool_sizes[] = { 1, 5, 16, (uint64_t)POOL_CORES_MAX };
	static Policy *policy;
	AUTO(trace_free) Trace *trace = NULL;
	Error error = { "" };

	if (!policy)
		policy = example_policy();

	if (explained(trace_read(input_file(data, size), &trace, &error), &error) >= 0 &&
	    trace->job_count <= JOBS_MAX)
		check_replays(trace, policy, pool_sizes[size % COUNT_OF(pool_sizes)]);
	return 0;
}
