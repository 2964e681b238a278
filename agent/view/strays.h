/* Shows the CPU time that people have used outside any job, by user and command. */
#pragma once

#include "agent/node/node.h"

/* The largest entry comes first. Time that the BPF maps have evicted has a null command, and may
 * have a null uid too. Returns NULL on failure. */
char *view_strays(const Node *node, Error *error);
