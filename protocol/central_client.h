/* Calls the HTTP API of central. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* The path of central's socket with this suffix is a socket that only admins can connect to. */
#define ADMIN_SOCKET_SUFFIX ".admin"

typedef struct CentralClient {
	const char *site_path; /* NULL for SITE_PATH. Each call reads it again */
	const char *addresses; /* NULL for the Central= of that file */

	void *connection;     /* stays open from call to call */
	size_t address_index; /* the address to try first: the last one that worked */
} CentralClient;

void central_client_close(CentralClient *client);
#define AUTO_CENTRAL_CLIENT __attribute__((cleanup(central_client_close)))

/* GETs `path`, or POSTs `body` if there is one, and blocks meanwhile. If an address is unreachable
 * or failing, it tries the next. If central refuses, the error has central's explanation, with
 * -EBUSY for a conflict and else -EREMOTEIO. `reply` may be NULL. */
int central_call(CentralClient *client, const char *path, const json_t *body, json_t **reply,
		 Error *error);

/* The same for a body that is JSON already. */
int central_call_with_text(CentralClient *client, const char *path, const char *text,
			   json_t **reply, Error *error);
