/* What the agent shows of itself, as lines of JSON. The caller frees each. */
#pragma once

#include "agent/agent.h"

/* The unfinished jobs, by id. */
char *view_running_jobs(Agent *agent);

/* Every job in `history` or still in the agent's hands, by id. */
char *view_all_jobs(Agent *agent, const Record *history, size_t history_count);

char *view_status(const Agent *agent);

/* The status with the counters that top and the metrics are made from. */
char *view_snapshot(Agent *agent, bool with_jobs);

/* As of the job's last measurement. */
char *view_time_left(const Job *job);
