/* The doctor's look at what the BPF programs need. */
#pragma once

#include <stdbool.h>

#include "doctor/checkup.h"

/* An agent that is up has shown that the kernel takes the programs. Otherwise they are tried. */
void check_bpf(Checkup *checkup, bool agent_is_up);
