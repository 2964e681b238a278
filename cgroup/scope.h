/* The systemd scope that is delegated to cgquota and holds every job. It is a unit of its own, so
 * the agent can stop and start while jobs run. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/error.h"

#define SCOPE_SLICE "cgquota.slice"
#define SCOPE_UNIT "cgquota-jobs.scope"
#define SCOPE_CGROUP "/" SCOPE_SLICE "/" SCOPE_UNIT

/* Fails, and says what is missing, without cgroup v2 or one of the controllers. */
int scope_check_kernel(Error *error);

/* Starts the scope, or finds it running. systemd removes a scope without processes, and any usage
 * that is not yet read would go with it. So an idle process, the anchor, runs in the scope. Returns
 * a pidfd of the anchor. */
int scope_open(const char *keeper_program, Error *error);

/* Ends the scope's keeper, which may be of an older release, and starts another. The new keeper's
 * standard input is a pidfd of the caller. Returns a pidfd of the new keeper. */
int scope_replace_keeper(const char *keeper_program, Error *error);

bool scope_has_keeper(void);

/* Ends the keeper and the anchor, and waits for that. The scope then goes with its last job. */
void scope_abandon(void);

/* The keeper's program acts as the anchor when it is started under this name. */
#define ANCHOR_NAME "cgquota-anchor"

int scope_open_cgroup(void);

/* True only if the process is known to be in no job. */
bool scope_excludes(pid_t pid);

/* A pause of enforcement is saved on the scope. It survives the agent, but not a reboot. */
bool scope_is_paused(void);
int scope_set_paused(bool paused);
