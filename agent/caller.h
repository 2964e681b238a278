/* Who is calling, found out without waiting for the bus. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"

/* As the bus, or the door's socket, got them from the kernel when the caller connected. */
typedef struct Caller {
	uid_t uid;
	pid_t pid;
} Caller;

/* For a call that is being dispatched. -EAGAIN if the bus has not been asked about its sender. */
int caller_identify(sd_bus_message *call, Caller *caller, Error *error);

/* Asks the bus about the sender. The call is dispatched again once it has answered. */
int caller_look_up(sd_bus_message *call, Error *error);

/* For a connection that is closed. A bus that has restarted gives its names out again. */
void caller_forget_bus(const sd_bus *bus);

/* -EPERM for anyone but root. */
int caller_require_root(sd_bus_message *call, const char *action, Error *error);
