/* The agent's D-Bus object. docs/interfaces.md lists its methods. */
#pragma once

#include "agent/node/node.h"

typedef struct Api Api;

/* Serves the methods on the system bus and on the private socket. */
int api_open(sd_event *loop, Node *node, Api **api, Error *error);

/* Blocks for a moment at most, so that users can call the agent once it says that it is ready. */
void api_wait_for_bus(Api *api);

void api_emit_signals(Api *api, NodeChanges changes);
