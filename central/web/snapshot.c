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
	free(snapshot->timeline.core_seconds);
}

static int load_part(Snapshot *snapshot, const Call *call, SnapshotPart part, Error *error)
{
	if (part == PART_TIMELINE) {
		free(snapshot->timeline.core_seconds);
		return timeline_load(call, &snapshot->timeline, error);
	}
	json_decref(snapshot->parts[part]);
	snapshot->parts[part] = allocated(json_object());
	return queries[part](call, snapshot->parts[part], error);
}

int snapshot_refresh(Snapshot *snapshot, const Call *call, SnapshotPart part, Error *error)
{
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC), stamp = snapshot->followed->stamp;
	Freshness *freshness = &snapshot->freshness[part];

	if (freshness->policy_stamp == stamp && began_usec < freshness->until_usec)
		return 0;

	int r = load_part(snapshot, call, part, error);
	uint64_t now = now_usec(CLOCK_MONOTONIC);
	uint64_t lifetime_usec = MIN(LIFETIME_FACTOR * (now - began_usec), REPORT_INTERVAL_USEC);
	*freshness = (Freshness){ r < 0 ? 0 : now + lifetime_usec, stamp };
	return r;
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

	int r = snapshot_refresh(snapshot, call, PART_STANDINGS, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_NODES, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_HOLD_COUNTS, error);
	if (r < 0)
		return r;

	const json_t *nodes = json_object_get(snapshot->parts[PART_NODES], "nodes");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		count_node(overview, json_array_get(nodes, i));

	const json_t *groups = json_object_get(snapshot->parts[PART_STANDINGS], "groups");
	for (size_t i = 0; i < call->policy->group_count; i++)
		if (call->policy->groups[i]->depth <= 1)
			overview->running_cores +=
				json_number_at(json_array_get(groups, i), "running_cores");
	return 0;
}
