/* Caches the few large query results from which the page's many small requests are answered.
 *
 * A result is kept for twenty times as long as it took to compute, and at most for one report
 * interval. So a small pool is always shown as it is now. */
#pragma once

#include "central/handler/call.h"
#include "central/query/timeline.h"
#include "policy/loader/follow.h"

typedef enum SnapshotPart {
	PART_STANDINGS, /* from get_standings, with the groups in the policy's order */
	PART_NODES,     /* from get_nodes */
	PART_HOLDS,     /* from get_holds */
	PART_HOLD_COUNTS,
	PART_TIMELINE, /* this one is in `timeline`, and not in `parts` */
	PART_COUNT,
} SnapshotPart;

typedef struct Freshness {
	uint64_t until_usec;
	uint64_t policy_stamp;
} Freshness;

typedef struct Snapshot {
	const FollowedPolicy *followed; /* a change of the policy ends all freshness */
	json_t *parts[PART_COUNT];
	Timeline timeline;
	Freshness freshness[PART_COUNT];
} Snapshot;

void snapshot_clear(Snapshot *snapshot);

/* Loads the part again, unless it is still fresh. It is then valid until the end of the call. */
int snapshot_refresh(Snapshot *snapshot, const Call *call, SnapshotPart part, Error *error);

/* The states that need attention come first. */
#define NODE_STATE_COUNT 4
extern const char *const node_states[NODE_STATE_COUNT];

/* The main figures of the pool, for the top of the page and for the metrics. */
typedef struct Overview {
	double nodes[NODE_STATE_COUNT];
	double cores, jobs; /* of the nodes that are not silent */
	double running_cores;
	double set_aside, unbilled;
} Overview;

/* This also refreshes PART_STANDINGS, PART_NODES and PART_HOLD_COUNTS. */
int snapshot_get_overview(Snapshot *snapshot, const Call *call, Overview *overview, Error *error);
