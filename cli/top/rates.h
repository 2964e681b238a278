/* Computes the cores in use from two snapshots of the agent's CPU counters. */
#pragma once

#include "common/json.h"

/* Returns the view that `cgquota top --json` prints. The arguments are answers to GetSnapshot. If
 * `earlier` is NULL, the rates are null. */
json_t *top_rates(const json_t *earlier, const json_t *later);
