/* Stores the jobs that have not finished. A report changes all the running jobs of its node, so
 * these share one row of the table `running`. */
#pragma once

#include "central/sql/sql.h"
#include "central/store/packing.h"

/* Twice what an agent can run, which leaves room for the jobs of the boot before. */
#define NODE_JOBS_MAX 16384

/* sql_lock of this name locks all nodes. No node has this name, because a tab is not printable. */
#define ALL_NODES "\tall nodes"

/* Locks the nodes whose jobs this transaction may change. Call it once, before any other lock. It
 * sorts the names, so that two centrals cannot deadlock. */
void running_lock_nodes(Sql *sql, const char **nodes, size_t count);

/* The jobs of one node while a transaction changes them. The node must be locked. */
typedef struct NodeJobs {
	const char *node;
	Attempt **attempts;
	size_t count;
	size_t loaded_count; /* the first so many came from the row, and are sorted */
	bool changed;        /* the caller sets this, or node_jobs_save does nothing */
} NodeJobs;

void node_jobs_clear(NodeJobs *jobs);
#define AUTO_NODE_JOBS __attribute__((cleanup(node_jobs_clear)))

/* `node` must outlive `jobs`. From a damaged row this loads the jobs before the damage and sets
 * `changed`, so that saving repairs the row. */
int node_jobs_load(Sql *sql, const char *node, NodeJobs *jobs, Error *error);

/* Searches only the jobs that were loaded. Returns NULL if the attempt is not among them. */
Attempt *node_jobs_find(const NodeJobs *jobs, const Record *record);

Attempt *node_jobs_add(NodeJobs *jobs, const Record *record);

/* Leaves out the jobs that have finished. */
void node_jobs_save(Sql *sql, const NodeJobs *jobs);

typedef void RunningVisitor(void *context, const Attempt *job);

/* Visits each running job of the pool that started before the given time, and waits for all
 * queries sent so far. The visitor must not send a query. */
int running_for_each(Sql *sql, uint64_t started_before_usec, RunningVisitor *visit, void *context,
		     Error *error);
