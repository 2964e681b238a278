#include "agent/views.h"

#include <math.h>
#include <sys/param.h>

#include "agent/health.h"
#include "agent/ledger.h"
#include "agent/review.h"
#include "agent/tree.h"

typedef struct JobList {
	Job **jobs;
	size_t count;
} JobList;

static int compare_ids(const void *left, const void *right)
{
	const Record *a = *(const Record *const *)left, *b = *(const Record *const *)right;

	return (a->id > b->id) - (a->id < b->id);
}

static int compare_attempt_with_job(const void *attempt, const void *job)
{
	uint64_t a = *(const uint64_t *)attempt, b = (*(Job *const *)job)->record.attempt;

	return (a > b) - (a < b);
}

static int compare_attempts(const void *left, const void *right)
{
	return compare_attempt_with_job(&(*(Job *const *)left)->record.attempt, right);
}

static void take_live_usage(void *context, uint64_t cgroup_id, const KernelUsage *usage)
{
	const JobList *list = context;
	Job **found = bsearch(&cgroup_id, list->jobs, list->count, sizeof(Job *),
			      compare_attempt_with_job);

	if (!found)
		return;
	/* Both sources lag and neither overcounts, so the larger is the better, and it never falls.
	 */
	(*found)->record.cpu_usec = MAX((*found)->record.cpu_usec, usage->cpu_ns / NSEC_PER_USEC);
	job_take_counts(*found, usage);
}

/* The CPU time of all jobs comes from one BPF read, not from a cpu.stat each. */
static void refresh_running(Agent *agent, JobList *running)
{
	Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.state != JOB_FINISHED) {
			job_update_times(job);
			APPEND(running->jobs, running->count, job);
		}
	if (running->count == 0)
		return;

	qsort(running->jobs, running->count, sizeof(Job *), compare_attempts);
	int r = kernel_read_all(agent->kernel, take_live_usage, running);
	if (r < 0)
		log_errno(r, "Cannot read the jobs' usage from BPF");
}

static json_t *view_jobs(Agent *agent, bool all, const Record *history, size_t history_count)
{
	AUTO_FREE const Record **records = NULL;
	json_t *jobs = allocated(json_array());
	JobList running = { 0 };
	size_t count = 0;
	const Job *job;

	refresh_running(agent, &running);
	free(running.jobs);

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (all || job->record.state != JOB_FINISHED)
			APPEND(records, count, &job->record);
	for (size_t i = 0; i < history_count; i++)
		APPEND(records, count, &history[i]);

	if (count > 0)
		qsort(records, count, sizeof(Record *), compare_ids);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || records[i]->id != records[i - 1]->id)
			json_array_append_new(jobs, record_to_view(records[i]));
	return allocated(json_pack("{so}", "jobs", jobs));
}

json_t *view_running_jobs(Agent *agent)
{
	return view_jobs(agent, false, NULL, 0);
}

json_t *view_all_jobs(Agent *agent, const Record *history, size_t history_count)
{
	return view_jobs(agent, true, history, history_count);
}

static int compare_branches(const void *left, const void *right)
{
	return group_name_compare((*(Branch *const *)left)->name, (*(Branch *const *)right)->name);
}

static json_t *view_branch(const Branch *branch)
{
	const Allotment *allotment = &branch->allotment;

	return allocated(json_pack(
		"{ss ss sI sf so so}", "name", branch->name, "cgroup", branch->path, "jobs",
		(json_int_t)branch->running, "granted_cores", allotment->cores, "weight",
		branch->parent ? json_integer(allotment->weight) : json_null(), "cap_cores",
		isinf(allotment->cap_cores) ? json_null() : json_real(allotment->cap_cores)));
}

static json_t *view_tree(const Agent *agent)
{
	AUTO_FREE Branch **sorted = NEW(Branch *, agent->branch_count);
	json_t *groups = allocated(json_array());

	memcpy(sorted, agent->branches, agent->branch_count * sizeof(Branch *));
	qsort(sorted + 1, agent->branch_count - 1, sizeof(Branch *), compare_branches);
	for (size_t i = 1; i < agent->branch_count; i++)
		if (sorted[i]->running > 0)
			json_array_append_new(groups, view_branch(sorted[i]));
	return groups;
}

json_t *view_status(const Agent *agent)
{
	const LedgerHealth *health = ledger_health(agent->ledger);
	uint64_t report_age = health->delivered_usec > 0
				      ? now_usec(CLOCK_MONOTONIC) - health->delivered_usec
				      : USEC_INFINITY;
	Error trouble = agent_trouble(agent);
	Error unenforced = agent_enforcement_trouble(agent);

	/* clang-format off */
	return allocated(json_pack("{sb ss? ss sf sI sb sb ss? sI sI so s{sI ss?} s{sI ss?} s{so sI ss?} so}",
		"healthy", agent_is_ready(agent) && agent->unconfined == 0,
		"trouble", error_or_null(&trouble),
		"node", agent->node,
		"cores", agent->cores,
		"jobs", (json_int_t)agent->branches[0]->running,
		"paused", agent->paused,
		"enforced", !unenforced.text[0],
		"error", error_or_null(&unenforced),
		"repairs", (json_int_t)agent->repairs,
		"stuck_jobs", (json_int_t)agent_count_stuck(agent),
		"stray_cpu_seconds", json_seconds(kernel_stray_total_ns(agent->kernel) / NSEC_PER_USEC),
		"policy",
			"groups", (json_int_t)agent->policy->group_count - 1,
			"error", error_or_null(&agent->policy_error),
		"spool",
			"unsent", (json_int_t)health->unsent,
			"error", error_or_null(&health->spool_error),
		"central",
			"report_age_seconds", json_seconds(report_age),
			"set_aside", (json_int_t)health->set_aside,
			"error", error_or_null(&health->central_error),
		"groups", view_tree(agent)));
	/* clang-format on */
}
