/* Counts each job's CPU time, processes and packets, stops its tasks past a limit, and counts what
 * users compute outside any job. The programs run on the scheduler tick, on fork and exit, and for
 * a job's packets. A hook on each context switch would cost 7 to 13%. */
#include <linux/bpf.h>
#include <linux/errno.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/shared.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define SIGKILL 9
#define SIGSTOP 19

/* The part of an exit code that names the signal which ended the task. */
#define EXIT_SIGNAL_MASK 0x7f

/* The longest that one tick can stand for. */
#define TICK_NS_MAX 10000000ULL

/* The loader sets these. */
const volatile __u64 loaded_ns = 0;
const volatile __u64 kill_after_ns = 0; /* of CPU time past a limit */

/* The few kernel fields that are read. libbpf finds their offsets in the running kernel. */
struct sched_entity {
	__u64 sum_exec_runtime;
} __attribute__((preserve_access_index));

struct task_struct {
	struct sched_entity se;
	int pid;
	int tgid;
	int exit_code;
	__u64 start_time;
} __attribute__((preserve_access_index));

#define PINNED_TABLE(name, map_type, Key, Value, size)                                             \
	struct {                                                                                   \
		__uint(type, map_type);                                                            \
		__uint(max_entries, size);                                                         \
		__type(key, Key);                                                                  \
		__type(value, Value);                                                              \
		__uint(pinning, LIBBPF_PIN_BY_NAME);                                               \
	} name SEC(".maps")

PINNED_TABLE(job_limits, BPF_MAP_TYPE_HASH, __u64, KernelLimits, KERNEL_JOBS_MAX);
PINNED_TABLE(job_usage, BPF_MAP_TYPE_HASH, __u64, KernelUsage, KERNEL_JOBS_MAX);

/* CPU time that is evicted from one of these maps is still counted in the next. */
PINNED_TABLE(stray_commands, BPF_MAP_TYPE_LRU_HASH, StrayKey, __u64, KERNEL_STRAYS_MAX);
PINNED_TABLE(stray_users, BPF_MAP_TYPE_LRU_HASH, StrayKey, __u64, KERNEL_STRAYS_MAX);
PINNED_TABLE(stray_total, BPF_MAP_TYPE_ARRAY, __u32, __u64, 1);

/* How much of each task's run time is already counted. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} counted_ns SEC(".maps");

/* Each ring wakes its reader with the key of a job. A job raises one alarm when it passes a limit,
 * and one if it resists the stop. There is room for both alarms of every job at once. */
#define PINNED_RING(name)                                                                          \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_RINGBUF);                                                \
		__uint(max_entries, KERNEL_JOBS_MAX * 32);                                         \
		__uint(pinning, LIBBPF_PIN_BY_NAME);                                               \
	} name SEC(".maps")

PINNED_RING(agent_alarms);
PINNED_RING(keeper_alarms);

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

/* Returns the running task's time since it was last counted. This uses the scheduler's own sum,
 * because a task could avoid a count of ticks by sleeping at each. If the task is older than
 * `since_ns`, the time that it had when it was first seen is left out. */
static __always_inline __u64 count_new_run_time(__u64 since_ns, bool exiting)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 total = task->se.sum_exec_runtime;
	__u64 initial = task->start_time < since_ns ? total : 0;
	__u64 *counted = bpf_task_storage_get(&counted_ns, task, &initial,
					      exiting ? 0 : BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!counted)
		return exiting ? total - initial : 0;

	__u64 added = total > *counted ? total - *counted : 0;
	*counted += added;
	return added;
}

static __always_inline void add_stray(void *map, const StrayKey *key, __u64 ns)
{
	__u64 zero = 0, *sum = bpf_map_lookup_elem(map, key);

	if (!sum) {
		bpf_map_update_elem(map, key, &zero, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(map, key);
	}
	if (sum)
		__sync_fetch_and_add(sum, ns);
}

static __always_inline void count_stray(bool exiting)
{
	StrayKey key = { .uid = (__u32)bpf_get_current_uid_gid() };
	__u32 first = 0;

	if (key.uid < UID_PEOPLE_FIRST || (key.uid >= UID_GAP_FIRST && key.uid <= UID_GAP_LAST))
		return;

	__u64 ns = count_new_run_time(loaded_ns, exiting);
	__u64 *total = bpf_map_lookup_elem(&stray_total, &first);
	if (total)
		__sync_fetch_and_add(total, ns);
	add_stray(&stray_users, &key, ns);
	bpf_get_current_comm(key.command, sizeof(key.command));
	add_stray(&stray_commands, &key, ns);
}

/* The starter's own processes run as root. They must stay able to report the hold. */
static __always_inline bool is_starter_task(const Job *job)
{
	return job->limits->starter && (__u32)bpf_get_current_uid_gid() == 0;
}

static __always_inline void raise_alarm(Job *job)
{
	bpf_ringbuf_output(&agent_alarms, &job->key, sizeof(job->key), 0);
	bpf_ringbuf_output(&keeper_alarms, &job->key, sizeof(job->key), 0);
}

static __always_inline void count_cpu(Job *job, bool exiting)
{
	__u64 ns = count_new_run_time(job->limits->admitted_ns, exiting);
	KernelUsage *usage = job->usage;

	usage->last_seen_ns = bpf_ktime_get_ns();
	__sync_fetch_and_add(&usage->cpu_ns, ns);
	if (usage->overrun == OVERRUN_NONE || is_starter_task(job))
		return;

	/* Time beyond one tick was used before the limit. */
	ns = ns < TICK_NS_MAX ? ns : TICK_NS_MAX;
	__u64 before = __sync_fetch_and_add(&usage->overrun_ns, ns);
	if (before < RESISTS_STOP_NS && before + ns >= RESISTS_STOP_NS)
		raise_alarm(job);
}

/* The map reuses a replaced entry at once, so what was just read of it may be another job's. */
static __always_inline bool entry_is_still_for(const Job *job)
{
	barrier();
	return job->limits->job == job->key;
}

static __always_inline bool must_be_killed(const Job *job)
{
	return job->usage->overrun_ns >= kill_after_ns;
}

SEC("fentry/update_process_times")
int BPF_PROG(on_tick)
{
	Job job;

	if (!find_current_job(&job)) {
		count_stray(false);
		return 0;
	}
	count_cpu(&job, false);
	if (is_starter_task(&job))
		return 0;

	KernelLimits *limits = job.limits;
	__u64 now = job.usage->last_worked_ns = bpf_ktime_get_ns();

	/* A suspended job runs again. Its clock restarts here in case no agent is up to do it. */
	if (limits->deadline_ns == 0)
		limits->deadline_ns = now + limits->left_ns;

	Overrun overrun = find_overrun(limits, now, job.usage->cpu_ns,
				       limits->starter == bpf_get_current_cgroup_id());
	if (overrun == OVERRUN_NONE || !entry_is_still_for(&job))
		return 0;

	/* SIGKILL comes last, as HTCondor reports a job that dies before its hold as completed. */
	if (bpf_send_signal(must_be_killed(&job) ? SIGKILL : SIGSTOP) == 0 &&
	    job.usage->overrun == OVERRUN_NONE) {
		job.usage->overrun = overrun;
		raise_alarm(&job);
	}
	return 0;
}

/* A job that forks faster than the tick kills would never end. */
SEC("fmod_ret/security_task_alloc")
int BPF_PROG(before_fork, struct task_struct *child, unsigned long flags, int result)
{
	Job job;

	if (result == 0 && find_current_job(&job) && must_be_killed(&job) && !is_starter_task(&job))
		return -EAGAIN;
	return result;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	Job job;

	if (child->pid == child->tgid && find_current_job(&job))
		__sync_fetch_and_add(&job.usage->forks, 1);
	return 0;
}

/* This is for a job with a starter. No tick sees a job that sleeps. So if the agent and the keeper
 * are both down, the signal that ends a held job is the only sign that it passed a limit. */
static __always_inline void check_limits_at_exit(Job *job)
{
	struct task_struct *task = bpf_get_current_task_btf();
	KernelLimits *limits = job->limits;
	bool in_starter = limits->starter == bpf_get_current_cgroup_id();

	if (!in_starter && grace_is_pending(limits) && entry_is_still_for(job))
		limits->grace_ns &= ~GRACE_PENDING;
	if (is_starter_task(job) || !(task->exit_code & EXIT_SIGNAL_MASK) ||
	    limits->deadline_ns == 0)
		return;

	Overrun overrun = find_overrun(limits, bpf_ktime_get_ns(), job->usage->cpu_ns, in_starter);
	if (overrun != OVERRUN_NONE && job->usage->overrun == OVERRUN_NONE &&
	    entry_is_still_for(job))
		job->usage->overrun = overrun;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit)
{
	Job job;

	if (!find_current_job(&job)) {
		count_stray(true);
		return 0;
	}
	count_cpu(&job, true);
	if (job.limits->starter)
		check_limits_at_exit(&job);
	return 0;
}

/* A packet belongs to the cgroup of its socket, whichever task happens to run. */
static __always_inline KernelUsage *usage_of_packet(struct __sk_buff *packet)
{
	for (int level = JOB_LEVEL_FIRST; level <= JOB_LEVEL_LAST; level++) {
		__u64 key = bpf_skb_ancestor_cgroup_id(packet, level);
		KernelUsage *usage = bpf_map_lookup_elem(&job_usage, &key);

		if (usage || key == 0)
			return usage;
	}
	return NULL;
}

#define ALLOW_PACKET 1

SEC("cgroup_skb/ingress")
int on_receive(struct __sk_buff *packet)
{
	KernelUsage *usage = usage_of_packet(packet);

	if (usage)
		__sync_fetch_and_add(&usage->received_bytes, packet->len);
	return ALLOW_PACKET;
}

SEC("cgroup_skb/egress")
int on_send(struct __sk_buff *packet)
{
	KernelUsage *usage = usage_of_packet(packet);

	if (usage)
		__sync_fetch_and_add(&usage->sent_bytes, packet->len);
	return ALLOW_PACKET;
}
