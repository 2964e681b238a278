/* Shows the node's health, groups and access rules as JSON. The caller frees the text. */
#pragma once

#include "agent/node/node.h"

char *view_status(const Node *node, Error *error);

/* These show the status with the counters that `cgquota top` and the metrics are made from. */
char *view_snapshot(const Node *node, Error *error);
char *view_snapshot_with_jobs(const Node *node, Error *error);

/* Shows who may use which group. Returns NULL on failure. */
char *view_access(const Node *node, Error *error);
