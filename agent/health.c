#include "agent/health.h"

#include <inttypes.h>

#include "agent/api.h"
#include "agent/job.h"
#include "agent/ledger.h"
#include "agent/tree.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "os/process.h"
#include "protocol/skew.h"

#define STARTER_NAME "condor_starter"

/* A shorter outage of central is routine. */
#define UNBILLED_AFTER_USEC USEC_PER_HOUR

/* Only a starter with -f has a job. And a user's own pool is not the node's. */
static void count_if_unconfined(void *context, pid_t pid)
{
	AUTO_FREE char *cgroup = process_cgroup(pid);
	Agent *agent = context;

	if (!(cgroup && text_after(cgroup, SCOPE_CGROUP "/")) && process_started_as_root(pid) &&
	    process_has_option(pid, "-f"))
		agent->unconfined++;
}

static void check_pins(Agent *agent)
{
	int repairs = programs_repair(agent->programs, &agent->pin_error);
	if (repairs >= 0)
		agent->pin_error = (Error){ "" };
	if (repairs > 0) {
		log_warning("Something removed %d pins from " KERNEL_PIN_FOLDER ". They are back.",
			    repairs);
		agent->repairs += (uint64_t)repairs;
	}
	agent_announce_readiness(agent);
}

void agent_check_health(Agent *agent)
{
	tree_verify(agent);
	check_pins(agent);
	agent->unconfined = 0;
	process_each_named(STARTER_NAME, count_if_unconfined, agent);
}

bool agent_is_ready(const Agent *agent)
{
	return !agent->share_error.text[0] && !agent->pin_error.text[0] &&
	       !ledger_health(agent->ledger)->spool_error.text[0];
}

void agent_announce_readiness(Agent *agent)
{
	if (agent_is_ready(agent) != agent->announced_ready)
		api_announce_change(agent);
}

Error agent_enforcement_trouble(const Agent *agent)
{
	Error trouble = agent->share_error.text[0] ? agent->share_error : agent->pin_error;

	if (agent->paused)
		error_format(&trouble, "Enforcement is paused. End that with: cgquota resume");
	else if (!trouble.text[0] && agent->unconfined > 0)
		error_format(
			&trouble,
			"HTCondor runs %zu job%s outside the tree. Is 99-cgquota.conf in its configuration?",
			agent->unconfined, plural_s(agent->unconfined));
	else if (!trouble.text[0] && agent->unadopted > 0)
		error_format(
			&trouble,
			"The agent could not take on %zu job%s when it started. Its log says why.",
			agent->unadopted, plural_s(agent->unadopted));
	return trouble;
}

size_t agent_count_stuck(const Agent *agent)
{
	size_t count = 0;
	const Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		count += job->stuck;
	return count;
}

Error agent_billing_trouble(const Agent *agent)
{
	const LedgerHealth *health = ledger_health(agent->ledger);
	const OutboxCounts *left = &health->left;
	bool is_overdue =
		health->failing_since_usec > 0 &&
		now_usec(CLOCK_MONOTONIC) > health->failing_since_usec + UNBILLED_AFTER_USEC;
	Error trouble = { "" };

	if (left->unsent > 0 && (health->is_refused || is_overdue))
		error_format(&trouble, "The usage of %" PRIu64 " job%s is not billed. %s",
			     left->unsent, plural_s(left->unsent), health->central_error.text);
	else if (left->unbilled > 0)
		error_format(&trouble, "Central has refused the record of %" PRIu64 " job%s. %s",
			     left->unbilled, plural_s(left->unbilled), left->refusal.text);
	return trouble;
}

bool agent_find_skew(const Agent *agent, int64_t *seconds)
{
	const BootTime *time = &ledger_health(agent->ledger)->time;

	if (time->is_known)
		*seconds = skew_seconds(now_usec(CLOCK_REALTIME),
					boot_time_now_usec(time, now_usec(CLOCK_BOOTTIME)));
	return time->is_known;
}

Error agent_trouble(const Agent *agent)
{
	const Error *spool_error = &ledger_health(agent->ledger)->spool_error;
	Error trouble = spool_error->text[0] ? *spool_error : agent_enforcement_trouble(agent);

	error_append_sentence(&trouble, "%s", agent->policy_error.text);
	if (agent_count_stuck(agent) > 0)
		error_append_sentence(&trouble, "A finished job has a task that cannot be killed.");
	return trouble;
}

NodeStatus agent_describe_node(const Agent *agent)
{
	NodeStatus node = {
		.version = VERSION,
		.cores = (uint64_t)agent->cores,
		.jobs = agent->branches[0]->running,
		.stray_seconds =
			kernel_stray_total_ns(agent->kernel) / NSEC_PER_USEC / USEC_PER_SEC,
	};
	Error trouble = agent_trouble(agent);

	TEXT_COPY(node.name, agent->node);
	TEXT_COPY(node.boot, agent->boot);
	TEXT_COPY(node.policy, agent->policy_digest);
	TEXT_COPY(node.trouble, trouble.text);
	return node;
}
