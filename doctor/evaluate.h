/* Has HTCondor evaluate a site's expressions in a made-up ClassAd. */
#pragma once

#include "common/error.h"
#include "common/json.h"
#include "common/map.h"

typedef struct Condition {
	const char *value; /* what the knob must equal; NULL if the knob itself must be true */
	bool is_true;      /* the result */
} Condition;

/* The ad has the lines of `attributes`, and an attribute for each of the `knobs` that is set.
 * `conditions` maps the name of a knob to a Condition. */
int evaluate_conditions(const char *attributes, json_t *knobs, Map *conditions, Error *error);
