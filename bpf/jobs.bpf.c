/* Counts each job's CPU time and processes, and stops its tasks past a limit. The programs run on
 * the scheduler tick, on fork and on exit. A hook on each context switch would cost 7 to 13%. */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/shared.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define SIGSTOP 19

/* The few kernel fields that are read. libbpf finds their offsets in the running kernel. */
struct sched_entity {
	__u64 sum_exec_runtime;
} __attribute__((preserve_access_index));

struct task_struct {
	struct sched_entity se;
	int pid;
	int tgid;
	__u64 start_time;
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, KERNEL_JOBS_MAX);
	__type(key, __u64);
	__type(value, KernelLimits);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} job_limits SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, KERNEL_JOBS_MAX);
	__type(key, __u64);
	__type(value, KernelUsage);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} job_usage SEC(".maps");

/* How much of each task's run time is already in its job's usage. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} counted_ns SEC(".maps");

/* Wakes the agent with the key of a job that has just overrun. Room for every job at once. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, KERNEL_JOBS_MAX * 16);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} overruns SEC(".maps");

typedef struct Job {
	__u64 key;
	KernelLimits *limits;
	KernelUsage *usage;
} Job;

/* Matches by ancestor, so that cgroups which a job makes for itself are covered. */
static __always_inline bool find_current_job(Job *job)
{
	for (int level = JOB_LEVEL_FIRST; level <= JOB_LEVEL_LAST; level++) {
		job->key = bpf_get_current_ancestor_cgroup_id(level);
		if (job->key == 0)
			return false;

		job->limits = bpf_map_lookup_elem(&job_limits, &job->key);
		if (job->limits) {
			job->usage = bpf_map_lookup_elem(&job_usage, &job->key);
			return job->usage != NULL;
		}
	}
	return false;
}

/* Uses the scheduler's own sum, not a count of ticks, which a task could sleep across. */
static __always_inline void count_cpu(const Job *job, bool exiting)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 total = task->se.sum_exec_runtime;
	/* A task that was moved into the job brings run time that is not the job's. */
	__u64 initial = task->start_time < job->limits->admitted_ns ? total : 0;
	__u64 *counted = bpf_task_storage_get(&counted_ns, task, &initial,
					      exiting ? 0 : BPF_LOCAL_STORAGE_GET_F_CREATE);

	job->usage->last_seen_ns = bpf_ktime_get_ns();
	if (counted) {
		if (total > *counted) {
			__sync_fetch_and_add(&job->usage->cpu_ns, total - *counted);
			*counted = total;
		}
	} else if (exiting) {
		__sync_fetch_and_add(&job->usage->cpu_ns, total - initial);
	}
}

/* Without a sum, as either term may be KERNEL_NO_LIMIT. */
static __always_inline bool is_past(__u64 value, __u64 limit, __u64 grace)
{
	return value >= limit && value - limit >= grace;
}

static __always_inline Overrun find_overrun(const Job *job)
{
	KernelLimits *limits = job->limits;
	__u64 now = bpf_ktime_get_ns();

	/* A suspended job runs again. Its clock restarts here in case no agent is up to do it. */
	if (limits->deadline_ns == 0)
		limits->deadline_ns = now + limits->left_ns;

	__u64 grace = limits->starter == bpf_get_current_cgroup_id() ? limits->grace_ns : 0;
	if (is_past(now, limits->deadline_ns, grace))
		return OVERRUN_RUNTIME;
	return is_past(job->usage->cpu_ns, limits->cpu_budget_ns, grace) ? OVERRUN_CPU
									 : OVERRUN_NONE;
}

SEC("fentry/update_process_times")
int BPF_PROG(on_tick)
{
	Job job;

	if (!find_current_job(&job))
		return 0;
	count_cpu(&job, false);

	/* The starter and its helpers are root. They must stay able to report the hold. */
	if (job.limits->starter && (__u32)bpf_get_current_uid_gid() == 0)
		return 0;
	job.usage->last_worked_ns = job.usage->last_seen_ns;

	Overrun overrun = find_overrun(&job);
	/* The map reuses a replaced entry at once, so what was just read may be another job's. */
	barrier();
	if (overrun == OVERRUN_NONE || job.limits->job != job.key)
		return 0;

	/* Not SIGKILL: HTCondor reports a job that dies before its hold as completed. */
	if (bpf_send_signal(SIGSTOP) == 0 && job.usage->overrun == OVERRUN_NONE) {
		job.usage->overrun = overrun;
		bpf_ringbuf_output(&overruns, &job.key, sizeof(job.key), 0);
	}
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	Job job;

	if (child->pid == child->tgid && find_current_job(&job))
		__sync_fetch_and_add(&job.usage->forks, 1);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit)
{
	Job job;

	if (find_current_job(&job))
		count_cpu(&job, true);
	return 0;
}
