#include "agent/node/report.h"

#include "agent/node/health.h"
#include "common/text.h"

typedef struct Report {
	Node *node;
	Flush flush;
} Report;

/* The node is described only now, because the write may have changed its health. */
static void on_written(void *context)
{
	AUTO_FREE Report *report = context;
	Node *node = report->node;
	const JobManager *jobs = &node->jobs;
	Error trouble = health_trouble(node);
	NodeStatus status = {
		.version = VERSION,
		.cores = (uint64_t)jobs->shares.cores,
		.jobs = jobs->tree.groups[0]->running,
		.stray_seconds =
			kernel_stray_total_ns(jobs->context.kernel) / NSEC_PER_USEC / USEC_PER_SEC,
	};

	TEXT_COPY(status.name, node->name);
	TEXT_COPY(status.boot, node->boot);
	TEXT_COPY(status.policy, node->policy_digest);
	TEXT_COPY(status.trouble, trouble.text);
	sender_send(&node->sender, &status, &report->flush);
}

void report_start(Node *node, const Flush *flush)
{
	Report *report = NEW(Report, 1);

	*report = (Report){ node, flush ? *flush : (Flush){ 0 } };
	writer_write_all(&node->writer, on_written, report);
}
