/* Central's metrics for Prometheus. docs/web.md lists them. */
#include "central/web/views.h"

#include "common/text.h"
#include "protocol/metrics.h"

#define GROUPS_SHOWN_MAX 1000
#define NAME(rest) "cgquota_central_" rest

static const struct {
	const char *key; /* in the standings */
	const char *name;
	const char *help;
} group_families[] = {
	{ "pool_share", NAME("group_share_ratio"), "The part of the pool that the group is due." },
	{ "usage_share", NAME("group_usage_ratio"), "The group's part of all decayed charges." },
	{ "running_cores", NAME("group_running_cores"), "The cores of the group's running jobs." },
	{ "rank", NAME("group_rank"), "The group's place in the ranking. 1 goes first." },
};

static void write_gauge(Metrics *metrics, const char *name, const char *help, double value)
{
	metrics_single(metrics, METRIC_GAUGE, name, help, value);
}

static void write_pool(Metrics *metrics, const Call *call, const Overview *overview)
{
	metrics_family(metrics, METRIC_GAUGE, NAME("build_info"), "The version of central.");
	metrics_sample(metrics, LABELS("version", VERSION), 1);
	write_gauge(metrics, NAME("policy_broken"),
		    "1 if the policy on disk does not load, and the last good one is in use.",
		    error_or_null(call->policy_error) != NULL);
	metrics_policy_error(metrics, NAME("policy_error"), call->policy_error->text);
	write_gauge(metrics, NAME("clock_skew_seconds"),
		    "How far central's date is ahead of the pool's time.",
		    (double)call->skew_seconds);

	metrics_family(metrics, METRIC_GAUGE, NAME("nodes"), "The nodes in each state.");
	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		metrics_sample(metrics, LABELS("state", node_states[i]), overview->nodes[i]);
	write_gauge(metrics, NAME("cores"), "The cores of the nodes that report.", overview->cores);
	write_gauge(metrics, NAME("running_cores"), "The cores that running jobs were given.",
		    overview->running_cores);
	write_gauge(metrics, NAME("running_jobs"), "The jobs on the nodes that report.",
		    overview->jobs);
	write_gauge(metrics, NAME("set_aside_records"),
		    "The records of the listed nodes that were ever set aside.",
		    overview->set_aside);
	write_gauge(metrics, NAME("unbilled_records"),
		    "The refused records that the listed nodes still try to have billed.",
		    overview->unbilled);
}

static double holds_in_last_hour(const json_t *counts, const char *cause, bool observed)
{
	for (size_t i = 0; i < json_array_size(counts); i++) {
		const json_t *row = json_array_get(counts, i);

		if (text_equal(json_text_at(row, "cause"), cause) &&
		    json_count_at(row, "observed") == observed)
			return json_number_at(row, "last_hour");
	}
	return 0;
}

static void write_holds(Metrics *metrics, const json_t *counts)
{
	metrics_family(metrics, METRIC_GAUGE, NAME("recent_holds"),
		       "The jobs stopped or refused in the last hour, or only observed.");
	for (EndReason reason = END_RUNTIME_LIMIT; reason <= END_REFUSED; reason++) {
		const char *cause = end_reason_names[reason];

		metrics_sample(metrics, LABELS("cause", cause, "mode", "enforce"),
			       holds_in_last_hour(counts, cause, false));
		if (reason != END_KILLED)
			metrics_sample(metrics, LABELS("cause", cause, "mode", "observe"),
				       holds_in_last_hour(counts, cause, true));
	}
}

static void write_feed(Metrics *metrics, const json_t *feed)
{
	if (json_is_null(feed))
		return;

	write_gauge(metrics, NAME("feed_up"), "1 while a feed steers the negotiator.",
		    text_equal(json_text_at(feed, "state"), "feeding"));
	write_gauge(metrics, NAME("feed_troubled"), "1 if the feed's last round met trouble.",
		    json_text_at(feed, "trouble")[0] != '\0');
	write_gauge(metrics, NAME("feed_releases"), "The claims that are to be released.",
		    json_number_at(feed, "releases"));
}

/* Prefers the groups near the top of the tree, so that the choice changes only with the policy. */
static size_t choose_groups(const Policy *policy, const Group *chosen[GROUPS_SHOWN_MAX])
{
	size_t count = 0;

	for (unsigned depth = 0; depth <= GROUP_DEPTH_MAX; depth++)
		for (size_t i = 0; i < policy->group_count && count < GROUPS_SHOWN_MAX; i++)
			if (policy->groups[i]->depth == depth)
				chosen[count++] = policy->groups[i];
	return count;
}

static void write_groups(Metrics *metrics, const Policy *policy, const json_t *rows)
{
	const Group *chosen[GROUPS_SHOWN_MAX];
	size_t count = choose_groups(policy, chosen);

	write_gauge(metrics, NAME("groups_left_out"),
		    "The groups that have no metrics of their own.",
		    (double)(policy->group_count - count));
	for (size_t family = 0; family < COUNT_OF(group_families); family++) {
		metrics_family(metrics, METRIC_GAUGE, group_families[family].name,
			       group_families[family].help);
		for (size_t i = 0; i < count; i++)
			metrics_sample(metrics, LABELS("group", chosen[i]->name),
				       json_number_at(json_array_get(rows, chosen[i]->index),
						      group_families[family].key));
	}
}

int view_metrics(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	Overview overview;
	TextStream stream;

	int r = snapshot_get_overview(snapshot, call, &overview, error);
	if (r < 0)
		return r;

	Metrics metrics = { .stream = text_stream_open(&stream) };
	write_pool(&metrics, call, &overview);
	write_holds(&metrics, json_object_get(snapshot->parts[PART_HOLD_COUNTS], "rows"));
	write_feed(&metrics, json_object_get(snapshot->parts[PART_NODES], "feed"));
	write_groups(&metrics, call->policy,
		     json_object_get(snapshot->parts[PART_STANDINGS], "groups"));

	AUTO_FREE char *text = text_stream_close(&stream);
	json_object_set_new(reply, "text", json_string_nocheck(text));
	return 0;
}
