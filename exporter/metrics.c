#include "exporter/metrics.h"

#include "protocol/metrics.h"

#define PREFIX "cgquota_agent_"

typedef struct MetricSource {
	MetricType type;
	const char *name;
	const char *section; /* the member of the snapshot that has the key; NULL for the top */
	const char *key;
	const char *help;
} MetricSource;

/* clang-format off */
static const MetricSource plain[] = {
	{ METRIC_GAUGE, PREFIX "ready", NULL, "ready", "1 if the node takes new jobs." },
	{ METRIC_GAUGE, PREFIX "enforced", NULL, "enforced", "1 if every limit and share is in force." },
	{ METRIC_GAUGE, PREFIX "paused", NULL, "paused", "1 if the admin has paused enforcement." },
	{ METRIC_GAUGE, PREFIX "cores", NULL, "cores", "Cores that are online." },
	{ METRIC_GAUGE, PREFIX "stuck_jobs", NULL, "stuck_jobs", "Finished jobs with a task that cannot be killed." },
	{ METRIC_COUNTER, PREFIX "jobs_not_admitted_total", NULL, "not_admitted", "Requests to start a job that were refused or failed." },
	{ METRIC_COUNTER, PREFIX "repairs_total", NULL, "repairs", "Shares and BPF pins that were restored after something changed them." },
	{ METRIC_COUNTER, PREFIX "cpu_seconds_total", NULL, "cpu_seconds", "CPU time of all jobs." },
	{ METRIC_COUNTER, PREFIX "stray_cpu_seconds_total", NULL, "stray_cpu_seconds", "CPU time that people used outside any job." },
	{ METRIC_GAUGE, PREFIX "unsent_records", "spool", "unsent", "Records left in the spool after the last report." },
	{ METRIC_GAUGE, PREFIX "unbilled_records", "spool", "unbilled", "Records in the spool that central has refused." },
	{ METRIC_GAUGE, PREFIX "clock_skew_seconds", NULL, "skew_seconds", "How far the node's date is ahead of the pool's time." },
	{ METRIC_GAUGE, PREFIX "report_age_seconds", "central", "report_age_seconds", "Time since central last took a report from this agent." },
	{ METRIC_COUNTER, PREFIX "records_set_aside_total", "central", "set_aside", "Records that central could not use." },
};

/* The section is an object of counts, and the key names the label that tells them apart. */
static const MetricSource counted[] = {
	{ METRIC_GAUGE, PREFIX "jobs", "states", "state", "Unfinished jobs." },
	{ METRIC_COUNTER, PREFIX "jobs_ended_total", "ended", "reason", "Jobs that have ended." },
	{ METRIC_COUNTER, PREFIX "jobs_observed_total", "observed", "reason", "Ended jobs that enforcement would have stopped." },
};

static const MetricSource per_group[] = {
	{ METRIC_GAUGE, PREFIX "group_jobs", "groups", "jobs", "Unfinished jobs in the group and below it." },
	{ METRIC_GAUGE, PREFIX "group_entitled_cores", "groups", "granted_cores", "Cores that the group is sure of on this node." },
	{ METRIC_GAUGE, PREFIX "group_cap_cores", "groups", "cap_cores", "Cores that the group cannot exceed on this node." },
	{ METRIC_COUNTER, PREFIX "group_cpu_seconds_total", "groups", "cpu_seconds", "CPU time of the group and below it." },
	{ METRIC_COUNTER, PREFIX "group_throttled_seconds_total", "groups", "throttled_seconds", "Time for which the group's cap held it back, summed over CPUs." },
};
/* clang-format on */

/* A null has no sample. */
static void write_value(Metrics *metrics, const char *const *labels, const json_t *value)
{
	if (json_is_boolean(value))
		metrics_sample(metrics, labels, json_is_true(value));
	else if (json_is_number(value))
		metrics_sample(metrics, labels, json_number_value(value));
}

static json_t *begin_family(Metrics *metrics, const MetricSource *source, json_t *snapshot)
{
	metrics_family(metrics, source->type, source->name, source->help);
	return source->section ? json_object_get(snapshot, source->section) : snapshot;
}

static void write_plain(Metrics *metrics, const MetricSource *source, json_t *snapshot)
{
	write_value(metrics, NULL,
		    json_object_get(begin_family(metrics, source, snapshot), source->key));
}

static void write_counted(Metrics *metrics, const MetricSource *source, json_t *snapshot)
{
	json_t *counts = begin_family(metrics, source, snapshot), *count;
	const char *name;

	json_object_foreach (counts, name, count)
		write_value(metrics, LABELS(source->key, name), count);
}

static void write_per_group(Metrics *metrics, const MetricSource *source, json_t *snapshot)
{
	const json_t *groups = begin_family(metrics, source, snapshot), *group;
	size_t i;

	json_array_foreach (groups, i, group)
		write_value(metrics, LABELS("group", json_text_at(group, "name")),
			    json_object_get(group, source->key));
}

static void write_failures(Metrics *metrics, const json_t *snapshot)
{
	static const char *const parts[] = { "policy", "spool", "central" };

	metrics_family(metrics, METRIC_GAUGE, PREFIX "failing",
		       "1 if the last reload, write or report failed.");
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		metrics_sample(metrics, LABELS("part", parts[i]),
			       json_text_at(json_object_get(snapshot, parts[i]), "error")[0] !=
				       '\0');
}

void write_agent_metrics(FILE *stream, json_t *snapshot)
{
	Metrics metrics = { .stream = stream };

	metrics_single(&metrics, METRIC_GAUGE, PREFIX "up", "1 if cgquotad answers.",
		       snapshot != NULL);
	if (!snapshot)
		return;

	metrics_family(&metrics, METRIC_GAUGE, PREFIX "info", "The version of cgquotad.");
	metrics_sample(&metrics, LABELS("version", json_text_at(snapshot, "version")), 1);
	write_failures(&metrics, snapshot);
	metrics_policy_error(&metrics, PREFIX "policy_error",
			     json_text_at(json_object_get(snapshot, "policy"), "error"));
	for (size_t i = 0; i < COUNT_OF(plain); i++)
		write_plain(&metrics, &plain[i], snapshot);
	for (size_t i = 0; i < COUNT_OF(counted); i++)
		write_counted(&metrics, &counted[i], snapshot);
	for (size_t i = 0; i < COUNT_OF(per_group); i++)
		write_per_group(&metrics, &per_group[i], snapshot);
}
