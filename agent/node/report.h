/* Makes the node's report: it writes the records to the spool, and then sends them to central. */
#pragma once

#include "agent/node/node.h"

/* `flush` is NULL for a periodic report. */
void report_start(Node *node, const Flush *flush);
