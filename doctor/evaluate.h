/* Has HTCondor evaluate a site's expressions in a made-up ClassAd. */
#pragma once

#include "common/error.h"
#include "common/json.h"
#include "common/map.h"

/* The ad has the lines of `attributes`, and an attribute for each of the `knobs` that is set. Each
 * key of `conditions` is an expression. Its value, a bool, is set to whether that is true there. */
int evaluate_conditions(const char *attributes, json_t *knobs, Map *conditions, Error *error);
