/* Loads the BPF programs. They and their maps are pinned, so they work on while the agent is away.
 */
#pragma once

#include "common/error.h"

typedef struct Programs Programs;

/* Fails, and says what is missing, without BTF or the BPF file system. */
int programs_check_kernel(Error *error);

/* Has the kernel verify the programs, and attaches and pins nothing. */
int programs_try(Error *error);

/* Takes over the maps that an earlier agent pinned, and replaces its programs without a gap.
 * Packets are counted below the cgroup `scope_fd`. They stay loaded for as long as the process
 * lives. */
int programs_load(int scope_fd, Programs **programs, Error *error);

/* Pins again whatever has been unpinned, and returns how many that were. */
int programs_repair(const Programs *programs, Error *error);

/* With no agent to hold them, the programs then end: soon, but not before this returns. */
int programs_unpin(Error *error);
