/* A socket on which root reaches the agent's methods directly. Starting a job through the bus
 * daemon takes three more exchanges, which is a fifth of all that it costs. */
#pragma once

#include "agent/agent.h"

int door_open(Agent *agent, Error *error);
