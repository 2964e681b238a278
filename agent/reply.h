/* How an answer goes back to a caller. Each function returns what a method handler should. */
#pragma once

#include "agent/agent.h"

int reply_failure(sd_bus_message *call, int code, const Error *error);

/* An empty answer, or with a negative `result` the error. */
int reply_outcome(sd_bus_message *call, int result, const Error *error);

/* For an answer that may be large: before it is made, so that a refusal costs nothing. Sets `uid`
 * to the caller's. */
int reply_check_ration(sd_bus_message *call, uid_t *uid, Error *error);

/* Counts an answer against the ration of `uid`. Fails if it may not be sent. */
int reply_count(Agent *agent, sd_bus_message *call, uid_t uid, size_t bytes, Error *error);

/* Counts the text, and sends it. */
int reply_text(Agent *agent, sd_bus_message *call, uid_t uid, const char *text);
