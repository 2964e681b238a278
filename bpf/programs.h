/* Loads the BPF programs, and pins them so that they keep working while the agent is down. */
#pragma once

#include "common/error.h"

typedef struct Programs Programs;

/* Fails, and says what is missing, without BTF or the BPF file system. */
int programs_check_kernel(Error *error);

/* Has the kernel verify the programs, and attaches and pins nothing. */
int programs_try(Error *error);

/* Reuses the maps that an earlier agent pinned, and replaces its programs without a gap. Packets
 * are counted below the cgroup `scope_fd`. The programs stay loaded while this process lives. */
int programs_load(int scope_fd, Programs **programs, Error *error);

/* Restores the pins that something has removed, and returns their number. */
int programs_repair(const Programs *programs, Error *error);

/* Without an agent the programs then end. That happens a moment after this returns. */
int programs_unpin(Error *error);
