/* Runs one round of the negotiator feed: it writes the order of the groups, sets the users'
 * priorities, and chooses the claims to release. */
#pragma once

#include "common/json.h"
#include "common/map.h"
#include "policy/policy.h"

/* What lasts from one round to the next. */
typedef struct RoundState {
	const char *folder;         /* for rank.map, and the files that HTCondor's tools read */
	json_t *releases;           /* as last sent to central */
	Map skip_until;             /* for the Matcher */
	bool has_unknown_submitter; /* as in the last PoolState */
} RoundState;

/* `rows` are central's charges. Appends the chosen claims to `releases`. The groups get their order
 * even if HTCondor cannot be asked. */
int round_run(RoundState *state, const Policy *policy, const json_t *rows, json_t *releases,
	      Error *error);
