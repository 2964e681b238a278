/* The client for central's HTTP API. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* GETs `path` from the central behind the Unix socket `socket_path`, or POSTs `body` if there is
 * one. Blocks for up to a minute. Any status but 200 fails with central's own explanation. */
int http_call(const char *socket_path, const char *path, const char *body, json_t **reply,
	      Error *error);
