/* Loads the BPF programs and reads and writes their maps. Programs and maps are pinned, so they go
 * on working while the agent is away. */
#pragma once

#include <stdint.h>

#include "bpf/shared.h"
#include "common/cleanup.h"
#include "common/error.h"

typedef struct Kernel Kernel;

/* Called with the cgroup id of a job whose tasks the kernel has begun to stop. */
typedef void (*OverrunHandler)(void *context, uint64_t job);

/* Takes over the maps that an earlier agent pinned, and replaces its programs without a gap. */
int kernel_open(OverrunHandler on_overrun, void *context, Kernel **kernel, Error *error);
void kernel_close(Kernel *kernel);

/* Readable when kernel_dispatch has overruns to report. */
int kernel_event_fd(const Kernel *kernel);
void kernel_dispatch(Kernel *kernel);

/* Starts to count for `limits->job`, or changes its limits and keeps its counts. */
int kernel_set_job(Kernel *kernel, const KernelLimits *limits);
void kernel_forget_job(Kernel *kernel, uint64_t job);

/* Zeroes for a job that the kernel does not know. */
KernelUsage kernel_read_job(const Kernel *kernel, uint64_t job);
KernelLimits kernel_read_limits(const Kernel *kernel, uint64_t job);

typedef void (*UsageHandler)(void *context, uint64_t job, const KernelUsage *usage);

/* Reads every job in one system call, then calls `handle` for each. */
int kernel_read_all(const Kernel *kernel, UsageHandler handle, void *context);
