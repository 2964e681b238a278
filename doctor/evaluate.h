/* Has HTCondor evaluate a site's expressions in an ad that is made up for the purpose. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* The ad has the lines of `facts`, and an attribute for each of the `knobs` that is set. Each key
 * of `claims` is an expression, and gets as its value whether it is true there. */
int trial_run(const char *facts, json_t *knobs, json_t *claims, Error *error);
