/* Listening sockets. Each listen_ function returns a descriptor. */
#pragma once

#include <netdb.h>

#include "common/error.h"

int listen_on_path(const char *path, Error *error);

/* A second Unix socket beside that one, which only root and central's own user may connect to. The
 * kernel's queue of new connections is not shared fairly, so any user can fill that of the first.
 */
int listen_for_admins(int listener, Error *error);

/* "host:7443" or "[::1]:7443", with the colon. Port 0 is any free one. */
int listen_on_address(const char *address, Error *error);

/* For Listen=, which may also be "7443" for every address of the machine. Logs where it is. */
int listen_on_network(const char *address, Error *error);

typedef struct Endpoint {
	char host[NI_MAXHOST]; /* both as numbers */
	char port[NI_MAXSERV];
} Endpoint;

Endpoint listener_endpoint(int fd);
