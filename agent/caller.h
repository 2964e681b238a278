/* Who is calling on the bus, and how a refusal goes back. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"

/* As the bus got them from the kernel when the caller connected. */
typedef struct Caller {
	uid_t uid;
	pid_t pid;
} Caller;

int caller_identify(sd_bus_message *call, Caller *caller, Error *error);

/* A filter for the bus. It turns away a user who calls too often, before the call costs anything.
 */
int caller_ration(sd_bus_message *message, void *context, sd_bus_error *unused);

/* -EPERM for anyone but root. */
int caller_require_root(sd_bus_message *call, const char *action, Error *error);

/* Answers the call with the error. Returns what a method handler should. */
int reply_failure(sd_bus_message *call, int code, const Error *error);
