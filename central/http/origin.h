/* Finds where a TCP connection comes from. This only chooses its limits, and gives no rights. */
#pragma once

#include <netinet/in.h>

typedef struct ClientOrigin {
	char name[INET6_ADDRSTRLEN + 4];
} ClientOrigin;

/* "uid 1000" for a user of this machine. Otherwise the address, or in IPv6 its /64 network. */
ClientOrigin origin_of(int fd);
