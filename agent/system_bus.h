/* The agent's connection to the system bus, which is how users reach it. Nothing else depends on
 * the bus, and nothing waits for it. */
#pragma once

#include "agent/agent.h"

/* Sets Agent.bus. It connects whenever the bus is there. */
int system_bus_open(Agent *agent, Error *error);

/* For an agent that starts, so that users can call it once it says that it is ready. Blocks, and
 * gives up after a moment. */
void system_bus_await_name(SystemBus *bus);

/* Notes that an answer of this size goes out. */
void system_bus_count(SystemBus *bus, size_t bytes);

void system_bus_emit(SystemBus *bus, const char *signal);
