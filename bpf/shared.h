/* The map entries that the BPF programs and their readers share. Jobs are keyed by the ids of their
 * cgroups. Times are CLOCK_MONOTONIC. The maps stay pinned across an upgrade, so a new layout needs
 * a new map name. */
#pragma once

#include <linux/types.h>

#define KERNEL_PIN_FOLDER "/sys/fs/bpf/cgquota"

#define KERNEL_JOBS_MAX 8192
#define KERNEL_STRAYS_MAX 4096
#define KERNEL_NO_LIMIT (~0ULL)

/* Jobs lie below cgquota.slice, the scope, and up to eight groups. */
#define JOB_LEVEL_FIRST 3
#define JOB_LEVEL_LAST (JOB_LEVEL_FIRST + 8)

/* Linux distributions give these user ids to people. The gap holds systemd's dynamic users. */
#define UID_PEOPLE_FIRST 1000
#define UID_GAP_FIRST 61184
#define UID_GAP_LAST 65535

/* This bit is set in grace_ns until the job's program has run, because PreCmd has no grace. The
 * exit hook clears it, without the agent's help. KERNEL_NO_LIMIT does not count as pending. */
#define GRACE_PENDING (1ULL << 63)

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

/* A job that computes this long after its first SIGSTOP is waking itself, and must be frozen. */
#define RESISTS_STOP_NS 20000000ULL

/* Written by the programs. */
typedef struct KernelUsage {
	__u64 cpu_ns;
	__u64 forks;
	__u64 received_bytes;
	__u64 sent_bytes;
	__u64 last_seen_ns;   /* the last tick or exit of any task */
	__u64 last_worked_ns; /* the last tick of the job's own code */
	__u64 overrun;        /* why its tasks were stopped */
	__u64 overrun_ns;     /* the CPU time of its own code since then */
} KernelUsage;

/* The value is CPU time outside any job. An empty command stands for all of the user's. */
typedef struct StrayKey {
	__u32 uid;
	char command[16];
} StrayKey;

static inline __u64 pending_grace(__u64 grace_ns)
{
	return GRACE_PENDING | (grace_ns < GRACE_PENDING - 1 ? grace_ns : GRACE_PENDING - 2);
}

static inline __attribute__((always_inline)) _Bool grace_is_pending(const KernelLimits *limits)
{
	return limits->grace_ns >= GRACE_PENDING && limits->grace_ns != KERNEL_NO_LIMIT;
}

/* The limit and the grace are not added, because either may be KERNEL_NO_LIMIT. */
static inline __attribute__((always_inline)) _Bool is_past(__u64 value, __u64 limit, __u64 grace)
{
	return value >= limit && value - limit >= grace;
}

/* The job must not be suspended. */
static inline __attribute__((always_inline)) Overrun
find_overrun(const KernelLimits *limits, __u64 now_ns, __u64 cpu_ns, _Bool in_starter)
{
	__u64 grace = in_starter && !grace_is_pending(limits) ? limits->grace_ns : 0;

	if (is_past(now_ns, limits->deadline_ns, grace))
		return OVERRUN_RUNTIME;
	return is_past(cpu_ns, limits->cpu_budget_ns, grace) ? OVERRUN_CPU : OVERRUN_NONE;
}
