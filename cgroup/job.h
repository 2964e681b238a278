/* The cgroup of one job.
 *
 * A command's processes are in j-<id> itself. A scheduled job has two parts: j-<id>/starter for the
 * scheduler's starter, and the payload, j-<id>/htcondor, below which the starter runs the job's
 * program. Functions that return int return a negative errno. */
#pragma once

#include "cgroup/cpu.h"
#include "cgroup/watch.h"
#include "protocol/record.h"

#define JOB_CGROUP_PREFIX "j-"

typedef struct JobCgroup JobCgroup;

int job_cgroup_create(const char *group_path, uint64_t id, bool scheduled, JobCgroup **cgroup,
		      Error *error);
int job_cgroup_open(const char *group_path, const char *name, JobCgroup **cgroup, Error *error);

/* Lets go of the cgroup and leaves it in place. */
void job_cgroup_close(JobCgroup *cgroup);
DEFINE_AUTO(JobCgroup, job_cgroup_close);

int job_cgroup_remove(const JobCgroup *cgroup);

/* Kernel ids. The starter's is 0 for a command. */
uint64_t job_cgroup_id(const JobCgroup *cgroup);
uint64_t job_cgroup_starter_id(const JobCgroup *cgroup);

int job_cgroup_attach(const JobCgroup *cgroup, pid_t pid);

/* For a process whose path /proc does not give, this reads every cgroup of the job. */
bool job_cgroup_contains(const JobCgroup *cgroup, pid_t pid);

/* What the next agent needs in order to adopt the job. */
int job_cgroup_set_note(const JobCgroup *cgroup, const char *text);
char *job_cgroup_note(const JobCgroup *cgroup);

enum {
	MARK_RUNTIME = 1,
	MARK_CPU = 2,
};

/* Left by the keeper on a job that it froze while the agent was away. Zeroes if there is none. */
typedef struct KeeperMark {
	uint64_t cause;
	uint64_t since_usec;
} KeeperMark;

static inline EndReason keeper_mark_reason(KeeperMark mark)
{
	if (mark.cause == 0)
		return END_NONE;
	return mark.cause == MARK_CPU ? END_CPU_LIMIT : END_RUNTIME_LIMIT;
}

int job_cgroup_set_mark(const JobCgroup *cgroup, KeeperMark mark);
KeeperMark job_cgroup_mark(const JobCgroup *cgroup);

uint64_t job_cgroup_cpu_usec(const JobCgroup *cgroup);
uint64_t job_cgroup_payload_cpu_usec(const JobCgroup *cgroup);

typedef struct JobActivity {
	bool populated;
	bool payload_running;
	bool payload_done;    /* it has run, and does not now */
	bool helpers_running; /* user code in the starter's cgroup: PreCmd, PostCmd, a transfer
				 plugin */
	bool suspended;       /* the scheduler froze the payload, and no helper runs */
} JobActivity;

JobActivity job_cgroup_activity(const JobCgroup *cgroup);

/* Calls `changed` whenever the activity may have changed. It must not close the cgroup. */
int job_cgroup_watch(JobCgroup *cgroup, sd_event *loop, void (*changed)(void *context),
		     void *context);

/* False if a change could go unnoticed. */
bool job_cgroup_is_watched(const JobCgroup *cgroup);

/* Update the record's counters. They stay as they are on failure. */
int job_cgroup_measure_cpu(const JobCgroup *cgroup, Record *record);
void job_cgroup_measure_memory_and_disk(const JobCgroup *cgroup, Record *record);

int job_cgroup_write_cpu(const JobCgroup *cgroup, const CpuSetting *setting, Error *error);
CpuSetting job_cgroup_read_cpu(const JobCgroup *cgroup);

/* Signals those of the payload's processes that have a handler for it. */
void job_cgroup_warn(const JobCgroup *cgroup, int signal_number);

/* A command is all payload. The starter is never frozen, so its helpers move out to j-<id>/frozen.
 */
int job_cgroup_freeze_payload(const JobCgroup *cgroup);
int job_cgroup_freeze_helpers(const JobCgroup *cgroup);

/* These undo the freezes above and the tick's SIGSTOP. A job that the scheduler froze stays so. */
int job_cgroup_thaw(const JobCgroup *cgroup);
void job_cgroup_continue(const JobCgroup *cgroup);

int job_cgroup_kill(const JobCgroup *cgroup);
