/* What the agent shows of itself, as the JSON that the CLI prints. */
#pragma once

#include "agent/agent.h"
#include "common/json.h"

/* The unfinished jobs, by id. */
json_t *view_running_jobs(Agent *agent);

/* Every job in `history` or still in the agent's hands, by id. */
json_t *view_all_jobs(Agent *agent, const Record *history, size_t history_count);

json_t *view_status(const Agent *agent);
