#include "central/web/snapshot.h"

#include <sys/param.h>

#include "central/query/queries.h"
#include "common/text.h"

#define LIFETIME_FACTOR 20

static Handler *const queries[PART_COUNT] = {
	[PART_STANDINGS] = get_standings,
	[PART_NODES] = get_nodes,
	[PART_HOLDS] = get_holds,
	[PART_HOLD_COUNTS] = get_hold_counts,
};

void snapshot_clear(Snapshot *snapshot)
{
	for (SnapshotPart part = 0; part < PART_COUNT; part++)
		json_decref(snapshot->parts[part]);
	timeline_clear(&snapshot->timeline);
}

static bool is_fresh(const Snapshot *snapshot, Freshness freshness)
{
	return freshness.policy_stamp == snapshot->followed->stamp &&
	       now_usec(CLOCK_MONOTONIC) < freshness.until_usec;
}

static Freshness freshness_after(const Snapshot *snapshot, uint64_t began_usec)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	return (Freshness){ now + MIN(LIFETIME_FACTOR * (now - began_usec), REPORT_INTERVAL_USEC),
			    snapshot->followed->stamp };
}

int snapshot_get(Snapshot *snapshot, const Call *call, SnapshotPart part, json_t **value,
		 Error *error)
{
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);

	if (!is_fresh(snapshot, snapshot->freshness[part])) {
		snapshot->freshness[part] = (Freshness){ 0 };
		json_decref(snapshot->parts[part]);
		snapshot->parts[part] = allocated(json_object());

		int r = queries[part](call, snapshot->parts[part], error);
		if (r < 0)
			return r;
		snapshot->freshness[part] = freshness_after(snapshot, began_usec);
	}
	*value = snapshot->parts[part];
	return 0;
}

int snapshot_get_timeline(Snapshot *snapshot, const Call *call, const Timeline **timeline,
			  Error *error)
{
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);

	if (!is_fresh(snapshot, snapshot->timeline_freshness)) {
		snapshot->timeline_freshness = (Freshness){ 0 };
		timeline_clear(&snapshot->timeline);

		int r = timeline_load(call, &snapshot->timeline, error);
		if (r < 0)
			return r;
		snapshot->timeline_freshness = freshness_after(snapshot, began_usec);
	}
	*timeline = &snapshot->timeline;
	return 0;
}

const char *const node_states[NODE_STATE_COUNT] = { "silent", "troubled", "other policy", "ok" };

static void count_node(Overview *overview, const json_t *node)
{
	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		overview->nodes[i] += text_equal(json_text_at(node, "state"), node_states[i]);
	overview->set_aside += json_number_at(node, "set_aside");
	overview->unbilled += json_number_at(node, "unbilled");
	if (json_is_true(json_object_get(node, "silent")))
		return;

	overview->cores += json_number_at(node, "cores");
	overview->jobs += json_number_at(node, "jobs");
}

int snapshot_get_overview(Snapshot *snapshot, const Call *call, Overview *overview, Error *error)
{
	*overview = (Overview){ 0 };

	int r = snapshot_get(snapshot, call, PART_STANDINGS, &overview->standings, error);
	if (r >= 0)
		r = snapshot_get(snapshot, call, PART_NODES, &overview->node_list, error);
	if (r >= 0)
		r = snapshot_get(snapshot, call, PART_HOLD_COUNTS, &overview->hold_counts, error);
	if (r < 0)
		return r;

	const json_t *nodes = json_object_get(overview->node_list, "nodes");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		count_node(overview, json_array_get(nodes, i));

	const json_t *groups = json_object_get(overview->standings, "groups");
	for (size_t i = 0; i < call->policy->group_count; i++)
		if (call->policy->groups[i]->depth <= 1)
			overview->running_cores +=
				json_number_at(json_array_get(groups, i), "running_cores");
	return 0;
}
