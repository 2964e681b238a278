/* The map entries that the BPF programs and their loader share. Both maps are keyed by the id of
 * a job's cgroup. Times are CLOCK_MONOTONIC. The maps stay pinned across an upgrade, so a new
 * layout needs a new map name. */
#pragma once

#include <linux/types.h>

#define KERNEL_JOBS_MAX 8192
#define KERNEL_NO_LIMIT (~0ULL)

/* Jobs lie below cgquota.slice, the scope, and up to eight groups. */
#define JOB_LEVEL_FIRST 3
#define JOB_LEVEL_LAST (JOB_LEVEL_FIRST + 8)

/* Written by the agent. */
typedef struct KernelLimits {
	__u64 job; /* the key again */
	__u64 admitted_ns;
	__u64 deadline_ns; /* 0 while the job is suspended */
	__u64 left_ns;     /* for a suspended job: its time from when it runs again */
	__u64 cpu_budget_ns;
	__u64 starter;  /* the cgroup of the scheduler's starter, or 0 for a job without one */
	__u64 grace_ns; /* how long user code in that cgroup may run past either limit */
} KernelLimits;

typedef enum Overrun {
	OVERRUN_NONE,
	OVERRUN_RUNTIME,
	OVERRUN_CPU,
} Overrun;

/* Written by the programs. */
typedef struct KernelUsage {
	__u64 cpu_ns;
	__u64 forks;
	__u64 last_seen_ns;   /* the last tick or exit of any task */
	__u64 last_worked_ns; /* the last tick of the job's own code */
	__u64 overrun;        /* why its tasks were stopped */
} KernelUsage;
