/* Sends the answer to a call. Each function returns what a method handler should return. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"

int reply_failure(sd_bus_message *call, int code, const Error *error);

/* Sends an empty answer, or the error if `result` is negative. */
int reply_outcome(sd_bus_message *call, int result, const Error *error);
