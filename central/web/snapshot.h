/* The pool as it was a moment ago. The page asks many small questions about a few large answers, so
 * those are kept: each for twenty times as long as it took to work out, and at most as long as
 * nodes take between reports. A small pool is thus always seen as it is. */
#pragma once

#include "central/handler/call.h"
#include "central/query/timeline.h"
#include "policy/loader/follow.h"

typedef enum SnapshotPart {
	PART_STANDINGS, /* as get_standings has them. The groups are in the policy's order. */
	PART_NODES,     /* as get_nodes */
	PART_HOLDS,     /* as get_holds */
	PART_HOLD_COUNTS,
	PART_COUNT,
} SnapshotPart;

typedef struct Freshness {
	uint64_t until_usec;
	uint64_t policy_stamp;
} Freshness;

typedef struct Snapshot {
	const FollowedPolicy *followed; /* the desk's */
	json_t *parts[PART_COUNT];
	Freshness freshness[PART_COUNT];
	Timeline timeline;
	Freshness timeline_freshness;
} Snapshot;

void snapshot_clear(Snapshot *snapshot);

/* Both lend what they find until the end of the call. */
int snapshot_get(const Call *call, SnapshotPart part, json_t **value, Error *error);
int snapshot_get_timeline(const Call *call, const Timeline **timeline, Error *error);
