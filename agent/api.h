/* The agent on the system bus. docs/interfaces.md lists the methods. */
#pragma once

#include "agent/agent.h"

/* Takes the bus name, which only one agent can hold. */
/* Answers the methods on that connection. */
int api_serve(Agent *agent, sd_bus *bus);

/* The same on the system bus, under the agent's name. */
int api_publish(Agent *agent, Error *error);

/* These tell the startd feed that ListSlots, or GetAccess, has a new answer. */
void api_announce_change(Agent *agent);
void api_announce_access_change(Agent *agent);
