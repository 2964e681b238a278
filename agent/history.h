/* Answers the calls about finished jobs. A thread of its own reads the spool and writes the JSON.
 */
#pragma once

#include "agent/agent.h"

/* Sets Agent.history. */
int history_open(Agent *agent, Error *error);

/* Each answers the call later, and returns what a method handler should. */
int history_list_jobs(History *history, sd_bus_message *call);
int history_get_job(History *history, sd_bus_message *call, uint64_t id);
