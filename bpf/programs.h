/* Loads the BPF programs. They and their maps are pinned, so they work on while the agent is away.
 */
#pragma once

#include "common/error.h"

typedef struct Programs Programs;

/* Takes over the maps that an earlier agent pinned, and replaces its programs without a gap.
 * Packets are counted below the cgroup `scope_fd`. They stay loaded for as long as the process
 * lives. */
int programs_load(int scope_fd, Programs **programs, Error *error);

/* Pins again whatever has been unpinned, and returns how many that were. */
int programs_repair(const Programs *programs, Error *error);
