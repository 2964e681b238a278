/* CPU time that people have used outside any job, by user and command. */
#pragma once

#include "bpf/kernel.h"
#include "common/json.h"

/* The largest first. What the kernel's tables have let go shows with a null command, or uid too. */
int strays_view(const Kernel *kernel, json_t **view, Error *error);
