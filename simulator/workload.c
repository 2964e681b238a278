#include "simulator/workload.h"

#include <errno.h>

/* The statuses of the lines that give a checkpointed job's stretches. */
#define STATUS_FIRST_PARTIAL 2
#define STATUS_LAST_PARTIAL 4

uint64_t workload_cap(const Workload *workload, const Group *group)
{
	if (group_accepts_surplus(group))
		return workload->cores;
	return (uint64_t)(group->pool_share * (double)workload->cores + CORES_ROUNDING);
}

/* SKIP_COUNT for a job that can run. */
static Skip reason_to_skip(const Workload *workload, const TraceJob *job, const Group *group)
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

/* Puts the job that is about to be added at the end of its submitter's chain. */
static size_t join_submitter(Workload *workload, json_t *known, const Group *group, int64_t user)
{
	const int64_t key[] = { (int64_t)group->index, user };
	const json_t *found = json_object_getn(known, (const char *)key, sizeof(key));
	size_t job = workload->job_count;
	size_t index = found ? (size_t)json_integer_value(found) : workload->submitter_count;

	if (found) {
		workload->jobs[workload->submitters[index].last_job].next_job = job;
		workload->submitters[index].last_job = job;
	} else {
		json_object_setn_new_nocheck(known, (const char *)key, sizeof(key),
					     json_integer((json_int_t)index));
		APPEND(workload->submitters, workload->submitter_count,
		       ((Submitter){ group, job, job }));
	}
	return index;
}

/* Sets `named` to a job that can run and has a group, or else a user, if there is one. */
static int add_jobs(Workload *workload, const Trace *trace, const Mapping *mapping,
		    const TraceJob **named, Error *error)
{
	AUTO_JSON json_t *known = allocated(json_object());
	int64_t origin = 0;

	for (const TraceJob *job = trace->jobs; job < trace->jobs + trace->job_count; job++) {
		const Group *group;

		int mapped = mapping_find(mapping, trace, job, &group, error);
		if (mapped < 0)
			return mapped;

		Skip skip = reason_to_skip(workload, job, group);
		if (skip != SKIP_COUNT) {
			workload->skipped[skip]++;
			continue;
		}
		if (workload->job_count == 0)
			origin = job->submit_seconds;

		size_t submitter = join_submitter(workload, known, group, job->user);
		workload->jobs[workload->job_count++] = (Submission){
			.submit_seconds = (uint64_t)(job->submit_seconds - origin),
			.run_seconds = (uint64_t)job->run_seconds,
			.cores = (uint64_t)job->cores,
			.submitter = submitter,
			.next_job = SIZE_MAX,
		};
		workload->unmapped += !mapped;
		workload->anonymous += !mapped && job->user < 0 && job->group < 0;
		if (*named ? (*named)->group < 0 && job->group >= 0
			   : job->group >= 0 || job->user >= 0)
			*named = job;
	}
	return 0;
}

static int advise_mapping(const Trace *trace, const TraceJob *job, Error *error)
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

static int check_usable(const Workload *workload, const Trace *trace, const TraceJob *named,
			Error *error)
{
	const size_t *skipped = workload->skipped;

	if (workload->job_count == 0)
		return fail(
			error, -ENODATA,
			"No job can run: %zu too wide for the pool or a cap, and %zu incomplete or partial.",
			skipped[SKIP_OVER_POOL] + skipped[SKIP_OVER_CAP],
			skipped[SKIP_INCOMPLETE] + skipped[SKIP_PARTIAL]);
	return named && workload->unmapped == workload->job_count
		       ? advise_mapping(trace, named, error)
		       : 0;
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
	AUTO(workload_free) Workload *made = NEW(Workload, 1);

	made->cores = cores;
	made->jobs = NEW(Submission, trace->job_count);
	made->skipped[SKIP_UNREADABLE] = trace->unreadable_count;

	const TraceJob *named = NULL;
	int r = add_jobs(made, trace, mapping, &named, error);
	if (r >= 0)
		r = check_usable(made, trace, named, error);
	if (r < 0)
		return r;
	drop_unused_groups(made, mapping->policy);
	*workload = TAKE(made);
	return 0;
}

void workload_free(Workload *workload)
{
	subset_clear(&workload->groups);
	free(workload->jobs);
	free(workload->submitters);
	free(workload);
}
