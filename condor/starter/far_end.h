/* The startd's end of the socket that it made for this starter. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

/* Returns a copy of the descriptor that `owner` has for the other end of `socket`, a TCP connection
 * within this machine. That takes the right to trace `owner`. */
int far_end_open(int socket, pid_t owner, Error *error);
