#include "simulator/workload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Lines with these statuses describe the parts of a checkpointed job. */
#define STATUS_FIRST_PARTIAL 2
#define STATUS_LAST_PARTIAL 4

uint64_t workload_cap(const Workload *workload, const Group *group)
{
	if (group_accepts_surplus(group))
		return workload->cores;
	return (uint64_t)(group->pool_share * (double)workload->cores + CORES_ROUNDING);
}

/* Returns SKIP_COUNT for a job that can run. */
static SkipReason reason_to_skip(const Workload *workload, const TraceJob *job, const Group *group)
{
	if (job->status >= STATUS_FIRST_PARTIAL && job->status <= STATUS_LAST_PARTIAL)
		return SKIP_PARTIAL;
	if (job->submit_seconds < 0 || job->run_seconds < 0 || job->cores <= 0)
		return SKIP_INCOMPLETE;
	if ((uint64_t)job->cores > workload->cores)
		return SKIP_OVER_POOL;
	for (; group; group = group->parent)
		if ((uint64_t)job->cores > workload_cap(workload, group))
			return SKIP_OVER_CAP;
	return SKIP_COUNT;
}

/* Appends the next job to its submitter's list, and returns that submitter's index. */
static size_t add_to_submitter(Workload *workload, Map *last_jobs, const Group *group, int64_t user)
{
	size_t job = workload->job_count;
	char key[48];

	snprintf(key, sizeof(key), "%zu %" PRId64, group->index, user);
	size_t *last_job = map_find(last_jobs, key);
	if (!last_job) {
		*MAP_ENSURE(last_jobs, key, size_t) = job;
		APPEND(workload->submitters, workload->submitter_count,
		       ((Submitter){ group, job }));
		return workload->submitter_count - 1;
	}

	Submission *previous = &workload->jobs[*last_job];
	previous->next_job = *last_job = job;
	return previous->submitter;
}

/* Sets `example` to a job for an error message to name: one with a group, or else with a user. */
static int add_jobs(Workload *workload, const Trace *trace, const Mapping *mapping,
		    const TraceJob **example, Error *error)
{
	AUTO_MAP Map last_jobs = { 0 };
	int64_t first_submit_seconds = 0;

	for (const TraceJob *job = trace->jobs; job < trace->jobs + trace->job_count; job++) {
		const Group *group;

		int mapped = mapping_find(mapping, trace, job, &group, error);
		if (mapped < 0)
			return mapped;

		SkipReason skip = reason_to_skip(workload, job, group);
		if (skip != SKIP_COUNT) {
			workload->skipped[skip]++;
			continue;
		}
		if (workload->job_count == 0)
			first_submit_seconds = job->submit_seconds;

		size_t submitter = add_to_submitter(workload, &last_jobs, group, job->user);
		workload->jobs[workload->job_count++] = (Submission){
			.submit_seconds = (uint64_t)(job->submit_seconds - first_submit_seconds),
			.run_seconds = (uint64_t)job->run_seconds,
			.cores = (uint64_t)job->cores,
			.submitter = submitter,
			.next_job = SIZE_MAX,
		};
		workload->unmapped += !mapped;
		workload->anonymous += !mapped && job->user < 0 && job->group < 0;
		if (*example ? (*example)->group < 0 && job->group >= 0
			     : job->group >= 0 || job->user >= 0)
			*example = job;
	}
	return 0;
}

static int fail_unmapped(const Trace *trace, const TraceJob *job, Error *error)
{
	bool by_group = job->group >= 0;
	int64_t id = by_group ? job->group : job->user;
	Label label = label_of(trace, by_group ? 'g' : 'u', id);
	AUTO_FREE char *or_declare = id < TRACE_FIRST_NAME
					     ? string_format(" or declare [Group %s]", label.text)
					     : string_copy("");

	return fail(
		error, -ENOENT,
		"No job of the trace has a group in the policy. For the %s of line %zu, give --map %s=GROUP%s.",
		by_group ? "group" : "user", job->line, label.text, or_declare);
}

static void drop_unused_groups(Workload *workload, const Policy *policy)
{
	AUTO_FREE bool *used = NEW(bool, policy->group_count);
	Submitter *submitters = workload->submitters;

	for (size_t i = 0; i < workload->submitter_count; i++)
		used[submitters[i].group->index] = true;
	workload->groups = subset_of(policy, used);
	for (size_t i = 0; i < workload->submitter_count; i++)
		submitters[i].group = workload->groups.nearest[submitters[i].group->index];
}

int workload_new(const Trace *trace, const Mapping *mapping, uint64_t cores, Workload **workload,
		 Error *error)
{
	AUTO(workload_free) Workload *created = NEW(Workload, 1);

	created->cores = cores;
	created->jobs = NEW(Submission, trace->job_count);
	created->skipped[SKIP_UNREADABLE] = trace->unreadable_count;

	const TraceJob *example = NULL;
	int r = add_jobs(created, trace, mapping, &example, error);
	if (r < 0)
		return r;
	if (created->job_count == 0)
		return fail(
			error, -ENODATA,
			"No job can run: %zu too wide for the pool or a cap, and %zu incomplete or partial.",
			created->skipped[SKIP_OVER_POOL] + created->skipped[SKIP_OVER_CAP],
			created->skipped[SKIP_INCOMPLETE] + created->skipped[SKIP_PARTIAL]);
	if (example && created->unmapped == created->job_count)
		return fail_unmapped(trace, example, error);

	drop_unused_groups(created, mapping->policy);
	*workload = TAKE(created);
	return 0;
}

void workload_free(Workload *workload)
{
	subset_clear(&workload->groups);
	free(workload->jobs);
	free(workload->submitters);
	free(workload);
}
