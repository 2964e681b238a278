/* Answers the calls about finished jobs. It reads the spool and writes the JSON on a thread. */
#pragma once

#include "agent/bus/system_bus.h"
#include "agent/node/node.h"

typedef struct History History;

int history_open(sd_event *loop, const Node *node, SystemBus *bus, History **history, Error *error);

/* Each of these answers the call later, and returns what a method handler should return. */
int history_list_jobs(History *history, sd_bus_message *call);
int history_get_job(History *history, sd_bus_message *call, uint64_t id);
