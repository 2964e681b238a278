/* Reads and writes the maps that the BPF programs have pinned. */
#pragma once

#include <stdint.h>

#include "bpf/shared.h"
#include "common/error.h"
#include "protocol/record.h"

typedef struct Kernel Kernel;

/* Gets the cgroup id of a job that BPF has begun to stop, or that resists the stop. */
typedef void (*AlarmHandler)(void *context, uint64_t job);

#define AGENT_ALARMS "agent_alarms"
#define KEEPER_ALARMS "keeper_alarms"

/* `alarms` is one of the two above. `on_alarm` may be NULL. The maps are never closed. */
int kernel_open(const char *alarms, AlarmHandler on_alarm, void *context, Kernel **kernel,
		Error *error);

/* The descriptor is readable when kernel_dispatch has alarms to report. */
int kernel_event_fd(const Kernel *kernel);
void kernel_dispatch(Kernel *kernel);

/* Starts to count for `limits->job`, or changes its limits and keeps its counts. */
int kernel_set_job(Kernel *kernel, const KernelLimits *limits);
void kernel_forget_job(Kernel *kernel, uint64_t job);

/* Both return zeroes for a job that the kernel does not know. */
KernelUsage kernel_read_job(const Kernel *kernel, uint64_t job);
KernelLimits kernel_read_limits(const Kernel *kernel, uint64_t job);

static inline EndReason overrun_reason(uint64_t overrun)
{
	if (overrun == OVERRUN_NONE)
		return END_NONE;
	return overrun == OVERRUN_CPU ? END_CPU_LIMIT : END_RUNTIME_LIMIT;
}

typedef void (*UsageHandler)(void *context, uint64_t job, const KernelUsage *usage);

/* Reads every job in one system call, then calls `handle` for each. */
int kernel_read_all(const Kernel *kernel, UsageHandler handle, void *context);

/* Returns the CPU time outside any job, since the programs were first loaded. */
uint64_t kernel_stray_total_ns(const Kernel *kernel);

typedef enum StrayTable {
	STRAYS_BY_COMMAND,
	STRAYS_BY_USER,
} StrayTable;

typedef void (*StrayHandler)(void *context, const StrayKey *key, uint64_t ns);

/* A table that is full evicts the entries that have been idle for longest. */
int kernel_read_strays(const Kernel *kernel, StrayTable table, StrayHandler handle, void *context);
