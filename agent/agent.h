/* cgquotad: the state that its parts share. Only the event loop's thread touches it. */
#pragma once

#include <sys/queue.h>
#include <systemd/sd-bus.h>

#include "bpf/kernel.h"
#include "bpf/programs.h"
#include "os/worker.h"
#include "policy/job/date_steps.h"
#include "policy/loader/last_good.h"
#include "protocol/wire.h"

typedef struct Job Job;
typedef struct Branch Branch;
typedef struct Ledger Ledger;
typedef struct History History;
typedef struct StartdFiles StartdFiles;
typedef struct SystemBus SystemBus;

typedef struct Agent {
	PolicyPaths policy_paths;
	const char *spool_path;
	const char *site_path;
	char node[NAME_SIZE];
	char boot[BOOT_ID_SIZE];

	sd_event *loop;
	sd_event_source *interval;
	uint64_t intervals; /* so far */
	SystemBus *bus;
	StartdFiles *startd_files;
	Programs *programs;
	Kernel *kernel;
	Worker *directory; /* asks NSS */
	Worker *loader;    /* reads the policy */
	Ledger *ledger;
	History *history;

	Policy *policy;
	Error policy_error; /* why it is not what the files say; empty if it is */
	char policy_digest[POLICY_DIGEST_SIZE];
	bool paused;
	DateSteps date_steps;

	Release *releases; /* the claims that central wants let go */
	size_t release_count;

	TAILQ_HEAD(, Job) jobs; /* a finished job stays until its record is on disk */
	uint64_t last_id;
	size_t unadopted; /* jobs in the tree that this agent could not take on */

	Branch **branches; /* the groups that have a cgroup: the root first, parents before children
			    */
	size_t branch_count;
	double cores;
	Error share_error; /* why the shares are not in force; empty if they are */
	Error pin_error;   /* why the limits would not outlive the agent; empty if they would */
	bool announced_ready;
	size_t unconfined; /* starters outside the tree */
	uint64_t repairs;

	/* Jobs since the agent started: by their ends, and by those that observing spared them. */
	uint64_t ended[END_REASON_COUNT];
	uint64_t spared[END_REASON_COUNT];
	uint64_t not_admitted;
} Agent;

int agent_start(Agent *agent, Error *error);

/* Puts the usage so far on disk. The jobs run on. */
void agent_stop(Agent *agent);

/* The host name and the cores, which may both change while the agent runs. */
void agent_read_machine(Agent *agent);

void agent_review_jobs(Agent *agent);
void agent_measure_jobs(Agent *agent);

typedef void (*ReloadHandler)(void *context, int result, const Error *error);

/* Reads the files beside the loop, and keeps the last good policy on failure. `done` may be NULL.
 */
void agent_reload(Agent *agent, ReloadHandler done, void *context);

int agent_set_paused(Agent *agent, bool paused, Error *error);

/* Takes the array. */
void agent_set_releases(Agent *agent, Release *releases, size_t count);
