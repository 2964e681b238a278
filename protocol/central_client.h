/* The client for central's HTTP API. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Added to the path of central's socket, it names one that other users cannot connect to. */
#define ADMIN_SOCKET_SUFFIX ".admin"

typedef struct CentralClient {
	const char *site_path; /* NULL for the usual one. It is read again for each call */
	const char *addresses; /* NULL for its Central= */

	void *connection; /* stays open from call to call */
	size_t turn;      /* picks the address to try first: the last one that worked */
} CentralClient;

void central_client_close(CentralClient *client);
#define AUTO_CENTRAL_CLIENT __attribute__((cleanup(central_client_close)))

/* GETs `path`, or POSTs `body` if there is one, and blocks meanwhile. It goes on to the next
 * address while one is away or failing. A refusal comes with central's own explanation: as -EBUSY
 * for a conflict, and else as -EREMOTEIO. `reply` may be NULL. */
int central_call(CentralClient *client, const char *path, const json_t *body, json_t **reply,
		 Error *error);

/* The same for a body that is JSON already. */
int central_call_with_text(CentralClient *client, const char *path, const char *text,
			   json_t **reply, Error *error);
