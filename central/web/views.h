/* The views, which compute the data that the web page shows.
 *
 * To add a view, declare it here, write it in a view_ file, and give it a path in server.c. The
 * script that draws it goes into page/, and is listed in files.c. A view with a list takes the
 * arguments that paging.h describes. */
#pragma once

#include "central/web/snapshot.h"

/* A view is a Handler that can also use the snapshot. */
typedef int View(const Call *call, Snapshot *snapshot, json_t *reply, Error *error);

/* The pool's main figures, for the top of the page. */
View view_pool;

/* A list of the nodes, with those that need attention first. "state" selects one state. */
View view_nodes;

/* A list of the holds, with the newest first. */
View view_holds;

/* A list of the subgroups of "group", or of the top groups, or of all that a search finds. "order"
 * is rank, use or name. "around" names a group, and replaces the offset with one that shows it. */
View view_groups;

/* The groups from the top of the tree down to "group", as "path". */
View view_group;

/* A list of the users of a subtree, or of all that a search finds, with the most charged first. */
View view_users;

/* The charges of "group", or of the pool, on each of the last "days", split among its largest
 * subgroups. */
View view_timeline;

/* The metrics for Prometheus, as "text". Their size is bounded, however large the pool is. */
View view_metrics;
