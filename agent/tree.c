#include "agent/tree.h"

#include <errno.h>

#include "agent/health.h"
#include "agent/job.h"
#include "cgroup/groups.h"
#include "cgroup/scope.h"
#include "common/log.h"
#include "common/text.h"

/* `leaf` is the last component of the group's name. */
static Branch *add_branch(Agent *agent, Branch *parent, const char *leaf)
{
	Branch *branch = NEW(Branch, 1);

	branch->name = parent && parent->parent ? string_format("%s.%s", parent->name, leaf)
						: string_copy(leaf);
	branch->path = parent ? string_format("%s/" GROUP_CGROUP_PREFIX "%s", parent->path, leaf)
			      : string_copy(SCOPE_CGROUP);
	branch->parent = parent;
	branch->index = agent->branch_count;
	APPEND(agent->branches, agent->branch_count, branch);
	return branch;
}

static void free_branch(Branch *branch)
{
	free(branch->name);
	free(branch->path);
	free(branch);
}

static void *adopt_group(void *agent, void *parent, const char *leaf)
{
	Branch *branch = add_branch(agent, parent, leaf);
	Error error;

	/* The last agent may have died halfway through making it. */
	if (group_cgroup_create(branch->path, &error) < 0)
		log_error("%s", error.text);
	return branch;
}

static void adopt_job(void *agent, void *branch, const char *cgroup_name)
{
	job_adopt(agent, branch, cgroup_name);
}

int tree_adopt(Agent *agent, Error *error)
{
	TreeVisitor visitor = { .context = agent, .group = adopt_group, .job = adopt_job };
	Branch *root = add_branch(agent, NULL, NO_GROUP);

	int r = group_cgroup_walk(root->path, &visitor, root);
	return r < 0 ? fail_errno(error, r, "Cannot read the cgroups in " SCOPE_UNIT) : 0;
}

int tree_branch_for(Agent *agent, const Group *group, Branch **branch, Error *error)
{
	Branch *parent;

	for (size_t i = 0; i < agent->branch_count; i++)
		if (group_name_compare(agent->branches[i]->name, group->name) == 0) {
			*branch = agent->branches[i];
			return 0;
		}

	int r = tree_branch_for(agent, group->parent, &parent, error);
	if (r < 0)
		return r;

	const char *dot = strrchr(group->name, '.');
	*branch = add_branch(agent, parent, dot ? dot + 1 : group->name);
	r = group_cgroup_create((*branch)->path, error);
	if (r < 0)
		free_branch(agent->branches[--agent->branch_count]);
	return r;
}

/* A group's cgroup or a job's, as far as CPU shares go. */
typedef struct Target {
	const Branch *branch;
	const Job *job;
	CpuSetting *in_force;
} Target;

static CpuSetting read_target(const Target *target)
{
	return target->job ? job_cgroup_read_cpu(target->job->cgroup)
			   : group_cgroup_read_cpu(target->branch->path);
}

static int enforce(const Target *target, const Allotment *allotment, Error *error)
{
	CpuSetting wanted = cpu_setting(allotment->weight, allotment->cap_cores);

	if (cpu_setting_equal(target->in_force, &wanted))
		return 0;

	int r = target->job ? job_cgroup_write_cpu(target->job->cgroup, &wanted, error)
			    : group_cgroup_write_cpu(target->branch->path, &wanted, error);
	*target->in_force = read_target(target);
	if (r >= 0 && !cpu_setting_equal(target->in_force, &wanted))
		return fail(error, -EIO,
			    "The kernel did not keep cpu.weight %s and cpu.max \"%s\" in %s",
			    wanted.weight, wanted.max, target->branch->path);
	return r;
}

static void describe_node(Agent *agent, Plan *plan)
{
	const Job *job;

	for (size_t i = 0; i < agent->branch_count; i++) {
		Branch *branch = agent->branches[i];
		PlanGroup group = { .name = branch->name,
				    .parent = branch->parent ? branch->parent->index : 0 };

		APPEND(plan->groups, plan->group_count, group);
		branch->running = 0;
	}

	TAILQ_FOREACH (job, &agent->jobs, link) {
		if (job->record.state == JOB_FINISHED)
			continue;

		PlanJob entry = {
			.group = job->branch->index,
			.user = job->record.user,
			.cpus = (double)job->record.cpus,
			/* All that still runs of a stopping job is its starter, which must not
			   starve. */
			.nice = job->record.nice && job->record.state != JOB_STOPPING,
			.scheduled = job_is_scheduled(job),
			.outside_quota = text_after_any_case(job->record.requested_group,
							     NICE_PREFIX) != NULL,
		};
		APPEND(plan->jobs, plan->job_count, entry);
		for (Branch *branch = job->branch; branch; branch = branch->parent)
			branch->running++;
	}
}

static void note_share_error(Agent *agent, const Error *error)
{
	if (error->text[0] && !agent->share_error.text[0])
		log_error("CPU shares are not enforced. %s", error->text);
	agent->share_error = *error;
	agent_announce_readiness(agent);
}

void tree_rebalance(Agent *agent)
{
	Plan plan = { .node_cores = agent->cores, .paused = agent->paused };
	Error error = { "" };
	size_t next = 0;
	Job *job;

	describe_node(agent, &plan);
	plan_make(&plan, agent->policy);

	for (size_t i = 0; i < plan.group_count; i++) {
		Branch *branch = agent->branches[i];

		branch->allotment = plan.groups[i].allotment;
		if (branch->parent && branch->running > 0)
			enforce(&(Target){ branch, NULL, &branch->in_force }, &branch->allotment,
				&error);
	}
	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.state != JOB_FINISHED && next < plan.job_count) {
			job->allotment = plan.jobs[next++].allotment;
			enforce(&(Target){ job->branch, job, &job->cpu_in_force }, &job->allotment,
				&error);
		}

	free(plan.groups);
	free(plan.jobs);
	note_share_error(agent, &error);
}

static void detect_drift(Agent *agent, const Target *target)
{
	CpuSetting actual = read_target(target);

	if (target->in_force->weight[0] && !cpu_setting_equal(&actual, target->in_force)) {
		log_write(LOG_WARNING, target->job ? SUBJECT_OF(&target->job->record) : NULL, 0,
			  "Something set cpu.weight %s and cpu.max \"%s\" on %s %s. Repairing it.",
			  actual.weight, actual.max, target->job ? "a job in" : "group",
			  target->branch->name);
		agent->repairs++;
	}
	*target->in_force = actual;
}

void tree_verify(Agent *agent)
{
	Job *job;

	for (size_t i = 1; i < agent->branch_count; i++)
		detect_drift(agent,
			     &(Target){ agent->branches[i], NULL, &agent->branches[i]->in_force });
	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job->record.state != JOB_FINISHED)
			detect_drift(agent, &(Target){ job->branch, job, &job->cpu_in_force });
	tree_rebalance(agent);
}

void tree_prune(Agent *agent)
{
	AUTO_FREE bool *keep = NEW(bool, agent->branch_count);
	size_t kept = 0;
	const Job *job;
	Error error;

	keep[0] = true;
	TAILQ_FOREACH (job, &agent->jobs, link)
		keep[job->branch->index] = true;

	for (size_t i = agent->branch_count; i-- > 1;) {
		const Branch *branch = agent->branches[i];
		if (!keep[i] && group_cgroup_remove(branch->path, &error) < 0) {
			log_warning("%s", error.text);
			keep[i] = true;
		}
		if (keep[i])
			keep[branch->parent->index] = true;
	}

	for (size_t i = 0; i < agent->branch_count; i++) {
		Branch *branch = agent->branches[i];
		if (keep[i]) {
			branch->index = kept;
			agent->branches[kept++] = branch;
		} else {
			free_branch(branch);
		}
	}
	agent->branch_count = kept;
}
