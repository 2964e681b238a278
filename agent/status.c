#include "agent/status.h"

#include <math.h>

#include "agent/health.h"
#include "agent/ledger.h"
#include "agent/tree.h"
#include "cgroup/groups.h"

static int compare_branches(const void *left, const void *right)
{
	return group_name_compare((*(Branch *const *)left)->name, (*(Branch *const *)right)->name);
}

json_t *json_cap(const Allotment *allotment)
{
	return isinf(allotment->cap_cores) ? json_null() : json_real(allotment->cap_cores);
}

static json_t *describe_branch(const Branch *branch)
{
	const Allotment *allotment = &branch->allotment;
	GroupUsage usage = group_cgroup_measure(branch->path);

	/* clang-format off */
	return allocated(json_pack("{ss ss sI sf sI so so so}",
		"name", branch->name,
		"cgroup", branch->path,
		"jobs", (json_int_t)branch->running,
		"granted_cores", allotment->cores,
		"weight", (json_int_t)allotment->weight,
		"cap_cores", json_cap(allotment),
		"cpu_seconds", json_seconds(usage.cpu_usec),
		"throttled_seconds", json_seconds(usage.throttled_usec)));
	/* clang-format on */
}

static json_t *describe_tree(const Agent *agent, bool with_idle)
{
	AUTO_FREE Branch **sorted = NEW(Branch *, agent->branch_count);
	json_t *groups = allocated(json_array());

	memcpy(sorted, agent->branches, agent->branch_count * sizeof(Branch *));
	qsort(sorted + 1, agent->branch_count - 1, sizeof(Branch *), compare_branches);
	for (size_t i = 1; i < agent->branch_count; i++)
		if (with_idle || sorted[i]->running > 0)
			json_array_append_new(groups, describe_branch(sorted[i]));
	return groups;
}

static json_t *describe_spool(const LedgerHealth *health)
{
	return json_pack("{sI sI ss?}", "unsent", (json_int_t)health->left.unsent, "unbilled",
			 (json_int_t)health->left.unbilled, "error",
			 error_or_null(&health->spool_error));
}

static json_t *describe_central(const LedgerHealth *health)
{
	uint64_t report_age = health->delivered_usec > 0
				      ? now_usec(CLOCK_MONOTONIC) - health->delivered_usec
				      : USEC_INFINITY;

	return json_pack("{so sI ss?}", "report_age_seconds", json_seconds(report_age), "set_aside",
			 (json_int_t)health->set_aside, "error",
			 error_or_null(&health->central_error));
}

json_t *describe_status(const Agent *agent, bool with_idle_groups)
{
	const LedgerHealth *health = ledger_health(agent->ledger);
	Error unenforced = agent_enforcement_trouble(agent);
	Error unbilled = agent_billing_trouble(agent);
	Error trouble = agent_trouble(agent);
	int64_t skew = 0;
	bool knows_skew = agent_find_skew(agent, &skew);

	error_append_sentence(&trouble, "%s", unbilled.text);
	/* clang-format off */
	return allocated(json_pack("{sb ss? ss sf sI sb sb ss? ss? so sI sI sI so s{sI ss ss?} so so so}",
		"healthy", agent_is_ready(agent) && agent->unconfined == 0 && !unbilled.text[0],
		"trouble", error_or_null(&trouble),
		"node", agent->node,
		"cores", agent->cores,
		"jobs", (json_int_t)agent->branches[0]->running,
		"paused", agent->paused,
		"enforced", !unenforced.text[0],
		"error", error_or_null(&unenforced),
		"billing_error", error_or_null(&unbilled),
		"skew_seconds", knows_skew ? json_integer(skew) : json_null(),
		"repairs", (json_int_t)agent->repairs,
		"stuck_jobs", (json_int_t)agent_count_stuck(agent),
		"unconfined_jobs", (json_int_t)agent->unconfined,
		"stray_cpu_seconds", json_seconds(kernel_stray_total_ns(agent->kernel) / NSEC_PER_USEC),
		"policy",
			"groups", (json_int_t)agent->policy->group_count - 1,
			"digest", agent->policy_digest,
			"error", error_or_null(&agent->policy_error),
		"spool", describe_spool(health),
		"central", describe_central(health),
		"groups", describe_tree(agent, with_idle_groups)));
	/* clang-format on */
}
