#include "agent/node/health.h"

#include <inttypes.h>

#include "common/text.h"
#include "protocol/bus.h"

/* A shorter outage of central is routine. */
#define UNBILLED_AFTER_USEC USEC_PER_HOUR

Error health_enforcement_error(const Node *node)
{
	const JobManager *jobs = &node->jobs;
	Error trouble = jobs->shares.error.text[0] ? jobs->shares.error : node->pin_error;

	if (jobs->context.paused)
		error_format(&trouble, "Enforcement is paused. End that with: cgquota resume");
	else if (!trouble.text[0] && node->unconfined > 0)
		error_format(
			&trouble,
			AGENT_UNCONFINED_WORDS
			" %zu job%s outside the tree. Is 99-cgquota.conf in its configuration?",
			node->unconfined, plural_s(node->unconfined));
	else if (!trouble.text[0] && jobs->unadopted > 0)
		error_format(
			&trouble,
			"The agent could not take on %zu job%s when it started. Its log says why.",
			jobs->unadopted, plural_s(jobs->unadopted));
	return trouble;
}

size_t health_count_stuck_jobs(const Node *node)
{
	size_t count = 0;
	const Job *job;

	TAILQ_FOREACH (job, &node->jobs.list, link)
		count += job->is_stuck;
	return count;
}

Error health_billing_error(const Node *node)
{
	const Sender *sender = &node->sender;
	const OutboxCounts *left = &sender->left;
	bool is_overdue =
		sender->failing_since_usec > 0 &&
		now_usec(CLOCK_MONOTONIC) > sender->failing_since_usec + UNBILLED_AFTER_USEC;
	Error trouble = { "" };

	if (left->unsent > 0 && (sender->is_refused || is_overdue))
		error_format(&trouble, "The usage of %" PRIu64 " job%s is not billed. %s",
			     left->unsent, plural_s(left->unsent), sender->error.text);
	else if (left->unbilled > 0)
		error_format(&trouble, "Central has refused the record of %" PRIu64 " job%s. %s",
			     left->unbilled, plural_s(left->unbilled), left->refusal.text);
	return trouble;
}

Error health_trouble(const Node *node)
{
	const Error *spool_error = &node->writer.error;
	Error trouble = spool_error->text[0] ? *spool_error : health_enforcement_error(node);

	error_append_sentence(&trouble, "%s", node->policy_error.text);
	if (health_count_stuck_jobs(node) > 0)
		error_append_sentence(&trouble, "A finished job has a task that cannot be killed.");
	return trouble;
}
