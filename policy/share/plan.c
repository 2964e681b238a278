#include "policy/share/plan.h"

#include <math.h>

#include "common/text.h"
#include "policy/share/share.h"

/* This part of the node is split among all jobs as their minimum. Without it, the starter of a
 * starved job could not even answer the startd. */
#define MINIMUM_PART 0.005

/* The tree for shares_divide. It starts with the plan's groups, at their indices. Below each group
 * is one entry for its own jobs, below that their users, and below each user the jobs. */
typedef struct Tree {
	Share *shares;
	size_t count;
	size_t *leaf_of_job;
} Tree;

static size_t add_share(Tree *tree, size_t parent, double weight)
{
	tree->shares[tree->count] = (Share){ .parent = parent, .weight = weight, .cap = INFINITY };
	return tree->count++;
}

static void add_groups(Tree *tree, const Plan *plan, const Policy *policy)
{
	AUTO_FREE double *scheduled = NEW(double, plan->group_count);

	/* A job outside the quota does not raise the cap. It would otherwise get the group's looser
	 * limits without the group's cap. */
	for (const PlanJob *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
		if (job->scheduled && !job->outside_quota)
			scheduled[job->group] += job->cpus;
	for (size_t i = plan->group_count; i-- > 1;)
		scheduled[plan->groups[i].parent] += scheduled[i];

	for (size_t i = 0; i < plan->group_count; i++) {
		const Group *group = policy_find(policy, plan->groups[i].name);

		add_share(tree, plan->groups[i].parent, group ? group->pool_share : 0);
		if (!group || plan->paused || group_accepts_surplus(group) ||
		    group_is_observed(group))
			continue;

		double cap = fmax(group->pool_share * plan->node_cores, scheduled[i]);
		if (cap < plan->node_cores)
			tree->shares[i].cap = cap;
	}
}

static int compare_jobs(const void *left, const void *right)
{
	const PlanJob *a = *(const PlanJob *const *)left, *b = *(const PlanJob *const *)right;

	if (a->group != b->group)
		return a->group < b->group ? -1 : 1;
	return strcmp(a->user, b->user);
}

static void add_jobs(Tree *tree, const Plan *plan, const Policy *policy)
{
	AUTO_FREE const PlanJob **sorted = NEW(const PlanJob *, plan->job_count);
	size_t own = 0, user = 0;

	for (size_t i = 0; i < plan->job_count; i++)
		sorted[i] = &plan->jobs[i];
	qsort(sorted, plan->job_count, sizeof(PlanJob *), compare_jobs);

	for (size_t i = 0; i < plan->job_count; i++) {
		const PlanJob *job = sorted[i];
		bool new_group = i == 0 || job->group != sorted[i - 1]->group;

		if (new_group) {
			const Group *group = policy_find(policy, plan->groups[job->group].name);
			own = add_share(tree, job->group, group ? group->own_share : 0);
		}
		if (new_group || !text_equal(job->user, sorted[i - 1]->user))
			user = add_share(tree, own, 1);

		size_t leaf = add_share(tree, user, job->cpus);
		tree->shares[leaf].demand[job->nice ? DEMAND_NICE : DEMAND_ORDINARY] = job->cpus;
		tree->leaf_of_job[job - plan->jobs] = leaf;
	}
}

static unsigned weight_among(double cores, double largest_sibling)
{
	return cores > 0 ? (unsigned)fmax(round(CPU_WEIGHT_MAX * cores / largest_sibling), 1) : 1;
}

static void set_weights(Plan *plan, const Tree *tree)
{
	AUTO_FREE double *largest_child = NEW(double, plan->group_count);

	for (size_t i = 0; i < plan->group_count; i++)
		plan->groups[i].allotment = (Allotment){ .cap_cores = tree->shares[i].cap };

	for (size_t i = 0; i < plan->job_count; i++) {
		PlanJob *job = &plan->jobs[i];
		double cores = fmax(tree->shares[tree->leaf_of_job[i]].grant,
				    MINIMUM_PART * plan->node_cores / (double)plan->job_count);

		job->allotment = (Allotment){ .cores = cores, .cap_cores = INFINITY };
		plan->groups[job->group].allotment.cores += cores;
		largest_child[job->group] = fmax(largest_child[job->group], cores);
	}
	for (size_t i = plan->group_count; i-- > 1;) {
		const PlanGroup *group = &plan->groups[i];

		plan->groups[group->parent].allotment.cores += group->allotment.cores;
		largest_child[group->parent] =
			fmax(largest_child[group->parent], group->allotment.cores);
	}

	for (PlanJob *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
		job->allotment.weight =
			weight_among(job->allotment.cores, largest_child[job->group]);
	for (PlanGroup *group = plan->groups + 1; group < plan->groups + plan->group_count; group++)
		group->allotment.weight =
			weight_among(group->allotment.cores, largest_child[group->parent]);
}

/* Weights act only between tasks that want the same CPU. On a node with idle CPUs, one job with
 * many threads would use up its group's cpu.max and throttle the other jobs. So each job gets its
 * own part of that cap. `tree` holds the grants that the caps alone would allow. */
static double part_of_caps(const Plan *plan, const Tree *tree, size_t job)
{
	double grant = tree->shares[tree->leaf_of_job[job]].grant;
	double part = INFINITY, tightest_cap = INFINITY;

	for (size_t i = plan->jobs[job].group; i > 0; i = plan->groups[i].parent) {
		const Share *group = &tree->shares[i];
		if (isinf(group->cap))
			continue;
		tightest_cap = fmin(tightest_cap, group->cap);
		part = fmin(part, grant > 0 ? group->cap * (grant / group->grant) : 0);
	}
	if (!plan->jobs[job].nice)
		part = fmax(part, plan->jobs[job].cpus);
	return part < tightest_cap ? part : INFINITY;
}

void plan_make(Plan *plan, const Policy *policy)
{
	AUTO_FREE Share *shares = NEW(Share, plan->group_count + 3 * plan->job_count);
	AUTO_FREE size_t *leaf_of_job = NEW(size_t, plan->job_count);
	Tree tree = { .shares = shares, .leaf_of_job = leaf_of_job };

	add_groups(&tree, plan, policy);
	add_jobs(&tree, plan, policy);

	shares_divide(shares, tree.count, plan->paused ? INFINITY : plan->node_cores);
	set_weights(plan, &tree);

	shares_divide(shares, tree.count, INFINITY);
	for (size_t i = 0; i < plan->job_count; i++)
		if (plan->jobs[i].scheduled || plan->jobs[i].nice)
			plan->jobs[i].allotment.cap_cores = part_of_caps(plan, &tree, i);
}
