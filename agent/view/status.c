#include "agent/view/status.h"

#include "agent/node/health.h"
#include "agent/view/jobs.h"
#include "cgroup/groups.h"
#include "policy/job/access.h"
#include "protocol/skew.h"

static int compare_names(const void *left, const void *right)
{
	return group_name_compare((*(TreeGroup *const *)left)->name,
				  (*(TreeGroup *const *)right)->name);
}

static json_t *describe_group(const TreeGroup *group)
{
	const Allotment *allotment = &group->share.allotment;
	GroupUsage usage = group_cgroup_measure(group->path);

	/* clang-format off */
	return allocated(json_pack("{ss ss sI sf sI so so so}",
		"name", group->name,
		"cgroup", group->path,
		"jobs", (json_int_t)group->running,
		"granted_cores", allotment->cores,
		"weight", (json_int_t)allotment->weight,
		"cap_cores", view_cap(allotment),
		"cpu_seconds", json_seconds(usage.cpu_usec),
		"throttled_seconds", json_seconds(usage.throttled_usec)));
	/* clang-format on */
}

static json_t *describe_tree(const GroupTree *tree, bool with_idle)
{
	AUTO_FREE TreeGroup **sorted = NEW(TreeGroup *, tree->count);
	json_t *groups = allocated(json_array());

	memcpy(sorted, tree->groups, tree->count * sizeof(TreeGroup *));
	qsort(sorted + 1, tree->count - 1, sizeof(TreeGroup *), compare_names);
	for (size_t i = 1; i < tree->count; i++)
		if (with_idle || sorted[i]->running > 0)
			json_array_append_new(groups, describe_group(sorted[i]));
	return groups;
}

static json_t *describe_spool(const Node *node)
{
	return json_pack("{sI sI ss?}", "unsent", (json_int_t)node->sender.left.unsent, "unbilled",
			 (json_int_t)node->sender.left.unbilled, "error",
			 error_or_null(&node->writer.error));
}

static json_t *describe_central(const Sender *sender)
{
	uint64_t report_age = sender->delivered_usec > 0
				      ? now_usec(CLOCK_MONOTONIC) - sender->delivered_usec
				      : USEC_INFINITY;

	return json_pack("{so sI ss?}", "report_age_seconds", json_seconds(report_age), "set_aside",
			 (json_int_t)sender->set_aside, "error", error_or_null(&sender->error));
}

/* The skew is how far the node's date is ahead of the pool's time. */
static json_t *describe_skew(const BootTime *time)
{
	if (!time->is_known)
		return json_null();
	return json_integer(skew_seconds(now_usec(CLOCK_REALTIME),
					 boot_time_now_usec(time, now_usec(CLOCK_BOOTTIME))));
}

static json_t *describe_status(const Node *node, bool with_idle_groups)
{
	const JobManager *jobs = &node->jobs;
	Error unenforced = health_enforcement_error(node);
	Error unbilled = health_billing_error(node);
	Error trouble = health_trouble(node);

	error_append_sentence(&trouble, "%s", unbilled.text);
	/* clang-format off */
	return allocated(json_pack("{sb ss? ss sf sI sb sb ss? ss? so sI sI sI so s{sI ss ss?} so so so}",
		"healthy", node_is_ready(node) && node->unconfined == 0 && !unbilled.text[0],
		"trouble", error_or_null(&trouble),
		"node", node->name,
		"cores", jobs->shares.cores,
		"jobs", (json_int_t)jobs->tree.groups[0]->running,
		"paused", jobs->context.paused,
		"enforced", !unenforced.text[0],
		"error", error_or_null(&unenforced),
		"billing_error", error_or_null(&unbilled),
		"skew_seconds", describe_skew(&node->sender.time),
		"repairs", (json_int_t)jobs->shares.repairs + (json_int_t)node->pin_repairs,
		"stuck_jobs", (json_int_t)health_count_stuck_jobs(node),
		"unconfined_jobs", (json_int_t)node->unconfined,
		"stray_cpu_seconds", json_seconds(kernel_stray_total_ns(jobs->context.kernel) / NSEC_PER_USEC),
		"policy",
			"groups", (json_int_t)jobs->context.policy->group_count - 1,
			"digest", node->policy_digest,
			"error", error_or_null(&node->policy_error),
		"spool", describe_spool(node),
		"central", describe_central(&node->sender),
		"groups", describe_tree(&jobs->tree, with_idle_groups)));
	/* clang-format on */
}

char *view_status(const Node *node, Error *error)
{
	return view_to_text(describe_status(node, false));
}

/* Leaves out the counts that have no name. */
static json_t *describe_counts(const uint64_t *counts, const char *const *names, size_t count)
{
	json_t *object = allocated(json_object());

	for (size_t i = 0; i < count; i++)
		if (names[i])
			json_object_set_new(object, names[i], json_integer((json_int_t)counts[i]));
	return object;
}

static json_t *describe_counters(const Node *node)
{
	const JobManager *jobs = &node->jobs;
	const char *const observable[END_REASON_COUNT] = {
		[END_RUNTIME_LIMIT] = end_reason_names[END_RUNTIME_LIMIT],
		[END_CPU_LIMIT] = end_reason_names[END_CPU_LIMIT],
		[END_REFUSED] = end_reason_names[END_REFUSED],
	};
	uint64_t states[JOB_STATE_COUNT] = { 0 };
	const Job *job;

	TAILQ_FOREACH (job, &jobs->list, link)
		states[job->record.state]++;

	/* Finished jobs are counted by their ends, and no agent sees the end of a lost one. */
	const JsonEntry entries[] = {
		{ "version", json_string(VERSION) },
		{ "ready", json_boolean(node_is_ready(node)) },
		{ "states", describe_counts(states, job_state_names, JOB_FINISHED) },
		{ "ended", describe_counts(jobs->context.ended, end_reason_names, END_LOST) },
		{ "observed",
		  describe_counts(jobs->context.observed, observable, END_REASON_COUNT) },
		{ "not_admitted", json_integer((json_int_t)jobs->not_admitted) },
		{ "cpu_seconds",
		  json_seconds(group_cgroup_measure(jobs->tree.groups[0]->path).cpu_usec) },
		{ "monotonic_seconds", json_seconds(now_usec(CLOCK_MONOTONIC)) },
	};
	return json_add_entries(describe_status(node, true), entries, COUNT_OF(entries));
}

char *view_snapshot(const Node *node, Error *error)
{
	return view_with_running_jobs(describe_counters(node), NULL);
}

char *view_snapshot_with_jobs(const Node *node, Error *error)
{
	return view_with_running_jobs(describe_counters(node), &node->jobs);
}

char *view_access(const Node *node, Error *error)
{
	const JobContext *context = &node->jobs.context;
	json_t *rules = NULL;

	if (context->paused)
		return view_to_text(json_object());
	return access_rules(context->policy, NULL, &rules, error) < 0 ? NULL : view_to_text(rules);
}
