/* The agent's D-Bus object. docs/interfaces.md lists the methods. */
#pragma once

#include "agent/agent.h"

/* Answers the methods on that connection, from the agent's loop and at that priority. */
int api_serve(Agent *agent, sd_bus *bus, int priority);

/* These tell the startd feed and the bus that ListSlots, or GetAccess, has a new answer. */
void api_announce_change(Agent *agent);
void api_announce_access_change(Agent *agent);
