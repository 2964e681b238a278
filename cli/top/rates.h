/* From the agent's counters to cores in use. */
#pragma once

#include "common/json.h"

/* What `cgquota top --json` prints, from two answers of GetSnapshot. Without `earlier` the rates
 * are null. */
json_t *top_rates(const json_t *earlier, const json_t *later);
