#include "simulator/outcome.h"

#include <math.h>
#include <sys/param.h>

typedef struct Wait {
	double seconds;
	const Group *group;
} Wait;

static size_t group_count(const Outcome *outcome)
{
	return outcome->workload->groups.policy.group_count;
}

static bool is_top_level(const Outcome *outcome, size_t group)
{
	return outcome->workload->groups.policy.groups[group]->depth <= 1;
}

Outcome *outcome_new(const Workload *workload)
{
	Outcome *outcome = NEW(Outcome, 1);

	*outcome = (Outcome){
		.workload = workload,
		.start_seconds = NEW(uint64_t, workload->job_count),
		.groups = NEW(GroupOutcome, workload->groups.policy.group_count),
		.bin_seconds = 60,
	};
	for (size_t i = 0; i < group_count(outcome); i++)
		if (is_top_level(outcome, i))
			outcome->groups[i].timeline = NEW(CoreUse, TIMELINE_BINS);
	return outcome;
}

void outcome_free(Outcome *outcome)
{
	for (size_t i = 0; i < group_count(outcome); i++)
		free(outcome->groups[i].timeline);
	free(outcome->groups);
	free(outcome->start_seconds);
	free(outcome);
}

static void core_use_add(CoreUse *sum, CoreUse part, double times)
{
	sum->held += part.held * times;
	sum->due += part.due * times;
}

/* The length of a replay is not known in advance, so the bins double in width when they run out. */
static void widen_bins(Outcome *outcome)
{
	for (size_t i = 0; i < group_count(outcome); i++) {
		CoreUse *timeline = outcome->groups[i].timeline;

		for (size_t bin = 1; timeline && bin < TIMELINE_BINS; bin++) {
			core_use_add(&timeline[bin / 2], timeline[bin], 1);
			timeline[bin] = (CoreUse){ 0 };
		}
	}
	outcome->bin_seconds *= 2;
}

static void add_to_timeline(const Outcome *outcome, CoreUse *timeline, CoreUse cores,
			    uint64_t until)
{
	uint64_t width = outcome->bin_seconds;

	for (uint64_t from = outcome->seconds, bin = from / width; from < until; bin++) {
		uint64_t to = MIN(until, (bin + 1) * width);

		core_use_add(&timeline[bin], cores, (double)(to - from));
		from = to;
	}
}

void outcome_add_span(Outcome *outcome, uint64_t until, const uint64_t *held,
		      const PoolGrant *grants)
{
	double span = (double)(until - outcome->seconds);
	CoreUse ungrouped = { (double)held[0], grants[0].own_cores };

	while (until > TIMELINE_BINS * outcome->bin_seconds)
		widen_bins(outcome);

	for (size_t i = group_count(outcome); i-- > 0;) {
		GroupOutcome *group = &outcome->groups[i];
		CoreUse cores = i > 0 ? (CoreUse){ (double)held[i], grants[i].cores } : ungrouped;

		core_use_add(&group->total, cores, span);
		group->deviation += fabs(cores.held - cores.due) * span;
		if (is_top_level(outcome, i)) {
			add_to_timeline(outcome, group->timeline, cores, until);
			ungrouped.held -= cores.held;
		}
	}
	outcome->due += grants[0].cores * span;
	outcome->seconds = until;
}

static int compare_waits(const void *left, const void *right)
{
	const Wait *a = left, *b = right;

	return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

/* Returns the parent, unless that is the root. The root counts only its own jobs. */
static const Group *counted_above(const Group *group)
{
	return group->depth > 1 ? group->parent : NULL;
}

void outcome_sum_waits(Outcome *outcome)
{
	const Workload *workload = outcome->workload;
	AUTO_FREE Wait *waits = NEW(Wait, workload->job_count);
	AUTO_FREE size_t *jobs_seen = NEW(size_t, group_count(outcome));

	for (size_t i = 0; i < workload->job_count; i++) {
		waits[i].seconds =
			(double)(outcome->start_seconds[i] - workload->jobs[i].submit_seconds);
		waits[i].group = workload_job_group(workload, i);
		for (const Group *group = waits[i].group; group; group = counted_above(group))
			outcome->groups[group->index].job_count++;
	}

	/* One sort is enough to find the percentile of every group. */
	qsort(waits, workload->job_count, sizeof(Wait), compare_waits);
	for (size_t i = 0; i < workload->job_count; i++)
		for (const Group *group = waits[i].group; group; group = counted_above(group)) {
			GroupOutcome *sums = &outcome->groups[group->index];

			sums->mean_wait_seconds += waits[i].seconds / (double)sums->job_count;
			if (100 * jobs_seen[group->index]++ < 95 * sums->job_count)
				sums->p95_wait_seconds = waits[i].seconds;
		}
}

double outcome_share_error(const Outcome *outcome, size_t group)
{
	return outcome->groups[group].deviation / outcome->due;
}

double outcome_top_level_error(const Outcome *outcome)
{
	double sum = 0;

	for (size_t i = 0; i < group_count(outcome); i++)
		if (is_top_level(outcome, i))
			sum += outcome_share_error(outcome, i);
	return sum;
}

double outcome_top_level_net_error(const Outcome *outcome)
{
	double sum = 0;

	for (size_t i = 0; i < group_count(outcome); i++)
		if (is_top_level(outcome, i))
			sum += fabs(outcome->groups[i].total.held - outcome->groups[i].total.due);
	return sum / outcome->due;
}
