/* One round of the negotiator feed: it writes the order of the groups, sets the users' priorities,
 * and chooses the claims to let go. */
#pragma once

#include "common/json.h"
#include "policy/policy.h"

/* What lasts from one round to the next. */
typedef struct Steering {
	const char *folder; /* for rank.map, and the files that HTCondor's tools read */
	json_t *releases;   /* as last ordered */
	json_t *hopeless;   /* for the probe */
	bool has_newcomer;  /* as in the last Survey */
} Steering;

/* `rows` are central's charges. Appends the claims to `releases`. Even if HTCondor cannot be asked,
 * the groups get their order. */
int steering_round(Steering *steering, const Policy *policy, const json_t *rows, json_t *releases,
		   Error *error);
