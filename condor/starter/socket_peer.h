/* Gets the startd's end of the socket that the startd made for this starter. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

/* Returns a copy of the descriptor that `owner` has for the other end of `socket`. That must be a
 * TCP connection within this machine. The caller needs the right to trace `owner`. */
int socket_peer_open(int socket, pid_t owner, Error *error);
