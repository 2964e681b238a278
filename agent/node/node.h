/* Runs the node: its policy, its jobs and their records. Only the event loop's thread uses it. */
#pragma once

#include "agent/node/sender.h"
#include "bpf/programs.h"
#include "policy/loader/last_good.h"

typedef struct NodePaths {
	PolicyPaths policy;
	const char *spool;
	const char *site;
} NodePaths;

/* Says whether ListSlots and GetAccess have a new answer. */
typedef struct NodeChanges {
	bool slots;
	bool access;
} NodeChanges;

typedef struct Node {
	JobManager jobs;
	Writer writer;
	Sender sender;

	char name[NAME_SIZE];
	char boot[BOOT_ID_SIZE];
	bool was_ready;      /* at the last node_process_changes */
	bool access_changed; /* since then */

	const PolicyPaths *policy_paths;
	Worker *policy_loader;
	Error policy_error; /* why the policy is not what its files say; empty if it is */
	char policy_digest[POLICY_DIGEST_SIZE];

	Programs *programs;
	Error pin_error; /* why the limits would not outlive the agent; empty if they would */
	uint64_t pin_repairs;
	size_t unconfined; /* starters that run a job outside the tree */
} Node;

/* Loads the policy and starts the threads. It does not touch the jobs yet. */
int node_init(Node *node, sd_event *loop, const NodePaths *paths, Error *error);

/* Sets up the scope, BPF and the keeper, adopts the jobs, and opens the spool. */
int node_start(Node *node, Error *error);

/* Puts the usage so far on disk. The jobs keep running. */
void node_stop(Node *node);

/* Does the work that the last events have left. The main loop calls this after them. */
NodeChanges node_process_changes(Node *node);

/* Reads the host name again, and does jobs_refresh. */
void node_refresh(Node *node, bool is_flush);

/* Checks the shares, the BPF pins and the starters as they are now, and repairs what it can. */
void node_check(Node *node);

/* Returns false while the node should accept no new jobs. */
bool node_is_ready(const Node *node);

/* Reads the files on a thread, and keeps the last good policy on failure. `done` may be NULL. */
void node_reload(Node *node, DoneHandler done, void *context);

int node_set_paused(Node *node, bool paused, Error *error);

/* Returns how many of the sender's releases the startd should get. During a pause it gets none. */
static inline size_t node_release_count(const Node *node)
{
	return node->jobs.context.paused ? 0 : node->sender.release_count;
}
