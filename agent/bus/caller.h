/* Finds out who is calling, without waiting for the bus. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"

/* The kernel gave these to the bus daemon, or to the private socket, when the caller connected. */
typedef struct Caller {
	uid_t uid;
	pid_t pid;
} Caller;

/* The call must be in dispatch. Fails with -EAGAIN if its sender has not been looked up. */
int caller_identify(sd_bus_message *call, Caller *caller, Error *error);

/* Asks the bus about the sender. The call is dispatched again once it has answered. */
int caller_look_up(sd_bus_message *call, Error *error);

/* Call this when a connection closes, because a bus that has restarted reuses its names. */
void caller_forget_bus(const sd_bus *bus);

/* Fails with -EPERM for anyone but root. */
int caller_require_root(sd_bus_message *call, const char *action, Error *error);
