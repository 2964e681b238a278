/* Listening sockets. Each function returns a descriptor. */
#pragma once

#include "common/error.h"

int listen_on_path(const char *path, Error *error);

/* "7443" for every address of the machine, "host:7443" or "[::1]:7443". Port 0 is any free one. */
int listen_on_network(const char *address, Error *error);
