#include "agent/job/shares.h"

#include <errno.h>

#include "cgroup/groups.h"
#include "common/text.h"

/* These three act on the job's cgroup, or on the group's if `job` is NULL. */
static CpuSetting read_setting(const TreeGroup *group, const Job *job)
{
	return job ? cpu_setting_read(job->cgroup->fd) : group_cgroup_read_cpu(group->path);
}

static int write_setting(TreeGroup *group, Job *job, Error *error)
{
	CpuShare *share = job ? &job->share : &group->share;
	CpuSetting wanted = cpu_setting(share->allotment.weight, share->allotment.cap_cores);

	if (cpu_setting_equal(&share->in_force, &wanted))
		return 0;

	int r = job ? job_cgroup_write_cpu(job->cgroup, &wanted, error)
		    : group_cgroup_write_cpu(group->path, &wanted, error);
	share->in_force = read_setting(group, job);
	if (r >= 0 && !cpu_setting_equal(&share->in_force, &wanted))
		return fail(error, -EIO,
			    "The kernel did not keep cpu.weight %s and cpu.max \"%s\" in %s",
			    wanted.weight, wanted.max, group->path);
	return r;
}

static void detect_change(Shares *shares, TreeGroup *group, Job *job)
{
	CpuShare *share = job ? &job->share : &group->share;
	CpuSetting actual = read_setting(group, job);

	if (share->in_force.weight[0] && !cpu_setting_equal(&actual, &share->in_force)) {
		log_write(LOG_WARNING, job ? SUBJECT_OF(&job->record) : NULL, 0,
			  "Something set cpu.weight %s and cpu.max \"%s\" on %s %s. Repairing it.",
			  actual.weight, actual.max, job ? "a job in" : "group", group->name);
		shares->repairs++;
	}
	share->in_force = actual;
}

static void describe_demand(Plan *plan, const GroupTree *tree, const JobList *jobs)
{
	const Job *job;

	for (size_t i = 0; i < tree->count; i++) {
		TreeGroup *group = tree->groups[i];
		PlanGroup entry = { .name = group->name,
				    .parent = group->parent ? group->parent->index : 0 };

		APPEND(plan->groups, plan->group_count, entry);
		group->running = 0;
	}

	TAILQ_FOREACH (job, jobs, link) {
		const Record *record = &job->record;

		if (record->state == JOB_FINISHED)
			continue;

		PlanJob entry = {
			.group = job->group->index,
			.user = record->user,
			.cpus = (double)record->cpus,
			/* The starter of a stopping job still runs, and must not starve. */
			.nice = record->nice && record->state != JOB_STOPPING,
			.scheduled = job_kind_of(record)->has_scheduler,
			.outside_quota =
				text_after_any_case(record->requested_group, NICE_PREFIX) != NULL,
		};
		APPEND(plan->jobs, plan->job_count, entry);
		for (TreeGroup *group = job->group; group; group = group->parent)
			group->running++;
	}
}

void shares_update(Shares *shares, const GroupTree *tree, const JobList *jobs,
		   const JobContext *context)
{
	Plan plan = { .node_cores = shares->cores, .paused = context->paused };
	Error error = { "" };
	size_t next = 0;
	Job *job;

	describe_demand(&plan, tree, jobs);
	plan_make(&plan, context->policy);

	for (size_t i = 0; i < plan.group_count; i++) {
		TreeGroup *group = tree->groups[i];

		group->share.allotment = plan.groups[i].allotment;
		if (group->parent && group->running > 0)
			write_setting(group, NULL, &error);
	}
	TAILQ_FOREACH (job, jobs, link)
		if (job->record.state != JOB_FINISHED && next < plan.job_count) {
			job->share.allotment = plan.jobs[next++].allotment;
			write_setting(job->group, job, &error);
		}
	free(plan.groups);
	free(plan.jobs);

	if (error.text[0] && !shares->error.text[0])
		log_error("CPU shares are not enforced. %s", error.text);
	shares->error = error;
}

void shares_detect_changes(Shares *shares, const GroupTree *tree, const JobList *jobs)
{
	Job *job;

	for (size_t i = 1; i < tree->count; i++)
		detect_change(shares, tree->groups[i], NULL);
	TAILQ_FOREACH (job, jobs, link)
		if (job->record.state != JOB_FINISHED)
			detect_change(shares, job->group, job);
}
