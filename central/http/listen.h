/* Opens listening sockets. Each listen_ function returns a descriptor or a negative errno. */
#pragma once

#include <netdb.h>
#include <sys/types.h>

#include "common/error.h"

int listen_on_path(const char *path, mode_t mode, Error *error);

/* Opens a second Unix socket beside `listener`, which only root and central's own user may use.
 * It is needed because any user can fill the kernel's queue of new connections on the first. */
int listen_for_admins(int listener, Error *error);

/* The address is "host:7443" or "[::1]:7443", and must have the colon. Port 0 is any free port. */
int listen_on_address(const char *address, Error *error);

/* For Listen=, which may also be "7443" for every address of the machine. It logs the address. */
int listen_on_network(const char *address, Error *error);

typedef struct Endpoint {
	char host[NI_MAXHOST]; /* both as numbers */
	char port[NI_MAXSERV];
} Endpoint;

Endpoint listener_endpoint(int fd);
