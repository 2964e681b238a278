/* A socket on which root calls the agent's methods directly. To start a job through the bus daemon
 * takes three more exchanges, which is a fifth of the whole cost. */
#pragma once

#include "agent/bus/system_bus.h"

/* `object` must stay valid. */
int private_socket_open(BusObject *object, Error *error);
