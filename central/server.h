/* JSON over HTTP on a Unix socket, inside an sd-event loop. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-event.h>

#include "common/error.h"
#include "common/json.h"

typedef struct Server Server;
typedef struct Exchange Exchange;

/* The value of a query parameter, or NULL. */
const char *exchange_parameter(const Exchange *exchange, const char *name);
const char *exchange_body(const Exchange *exchange, size_t *length);

typedef struct Route {
	const char *method;
	const char *path;
	/* Only root and central's own user may write. Only a route that writes takes a body. */
	bool writes;
	/* -EINVAL and -EBADMSG become status 400, -E2BIG 413, and any other failure 500. */
	int (*answer)(void *context, const Exchange *exchange, json_t **reply, Error *error);
} Route;

/* `routes` ends with a zeroed entry. */
int server_start(sd_event *loop, const char *socket_path, const Route *routes, void *context,
		 Server **server, Error *error);
void server_stop(Server *server);
DEFINE_AUTO(Server, server_stop);
