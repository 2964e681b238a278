#include "central/web/snapshot.h"

#include <sys/param.h>

#include "central/query/holds.h"
#include "central/query/nodes.h"
#include "central/query/standings.h"

#define KEPT_PER_SPENT 20

static Handler *const makers[PART_COUNT] = {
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

	return (Freshness){ now + MIN(KEPT_PER_SPENT * (now - began_usec), REPORT_INTERVAL_USEC),
			    snapshot->followed->stamp };
}

int snapshot_get(const Call *call, SnapshotPart part, json_t **value, Error *error)
{
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);
	Snapshot *snapshot = call->snapshot;

	if (!is_fresh(snapshot, snapshot->freshness[part])) {
		snapshot->freshness[part] = (Freshness){ 0 };
		json_decref(snapshot->parts[part]);
		snapshot->parts[part] = allocated(json_object());

		int r = makers[part](call, snapshot->parts[part], error);
		if (r < 0)
			return r;
		snapshot->freshness[part] = freshness_after(snapshot, began_usec);
	}
	*value = snapshot->parts[part];
	return 0;
}

int snapshot_get_timeline(const Call *call, const Timeline **timeline, Error *error)
{
	uint64_t began_usec = now_usec(CLOCK_MONOTONIC);
	Snapshot *snapshot = call->snapshot;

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
