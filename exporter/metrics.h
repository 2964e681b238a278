/* Writes the node's Prometheus metrics. docs/monitoring.md lists them. */
#pragma once

#include <stdio.h>

#include "common/json.h"

/* `snapshot` is the answer to GetSnapshot, or NULL if the agent gave none. */
void write_agent_metrics(FILE *stream, json_t *snapshot);
