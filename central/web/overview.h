/* The pool in a few numbers, for the head of the page and for the metrics. */
#pragma once

#include "central/handler/call.h"

/* Those that need looking at come first. */
#define NODE_STATE_COUNT 4
extern const char *const node_states[NODE_STATE_COUNT];

typedef struct Census {
	double nodes[NODE_STATE_COUNT];
	double cores, jobs; /* of the nodes that are not silent */
	double running_cores;
	double set_aside, unbilled;

	/* The snapshot's parts, lent until the end of the call. */
	json_t *standings, *node_list, *hold_counts;
} Census;

int census_take(const Call *call, Census *census, Error *error);
