/* Manages the cgroup of one job.
 *
 * A command's processes are in j-<id> itself. A job with a starter has two parts: j-<id>/starter
 * for the starter and its helpers, and j-<id>/htcondor for the payload. */
#pragma once

#include "cgroup/cpu.h"
#include "cgroup/watch.h"
#include "policy/job/kind.h"
#include "policy/job/saved_state.h"

#define JOB_CGROUP_PREFIX "j-"

typedef struct JobCgroup {
	char *path; /* in the file system */
	int fd;
	uint64_t id;         /* as BPF sees it */
	uint64_t starter_id; /* 0 for a job without a starter */
	Watch *watch;
} JobCgroup;

int job_cgroup_create(const char *group_path, uint64_t id, const JobKind *kind, JobCgroup **cgroup,
		      Error *error);
int job_cgroup_open(const char *group_path, const char *name, JobCgroup **cgroup, Error *error);

/* Frees the handle, and leaves the cgroup in place. */
void job_cgroup_close(JobCgroup *cgroup);
DEFINE_AUTO(JobCgroup, job_cgroup_close);

int job_cgroup_remove(const JobCgroup *cgroup);

int job_cgroup_attach(const JobCgroup *cgroup, pid_t pid);

/* For a process whose path /proc does not give, this reads every cgroup of the job. */
bool job_cgroup_contains(const JobCgroup *cgroup, pid_t pid);

/* The agent saves what the next agent needs to adopt the job. Without that, a load is -ENODATA. */
int job_cgroup_save(const JobCgroup *cgroup, const Record *record, const SavedState *saved);
int job_cgroup_load(const JobCgroup *cgroup, Record *record, SavedState *saved, Error *error);

/* The keeper saves this on a job that it has stopped. It is zeroed for any other job. */
typedef struct KeeperStop {
	EndReason cause;
	uint64_t since_usec;
} KeeperStop;

int job_cgroup_write_keeper_stop(const JobCgroup *cgroup, KeeperStop stop);
KeeperStop job_cgroup_read_keeper_stop(const JobCgroup *cgroup);

uint64_t job_cgroup_cpu_usec(const JobCgroup *cgroup);
JobActivity job_cgroup_activity(const JobCgroup *cgroup);

/* Calls `changed` whenever the activity may have changed. It must not close the cgroup. */
int job_cgroup_watch(JobCgroup *cgroup, sd_event *loop, void (*changed)(void *context),
		     void *context);

/* False if a change could go unnoticed. */
bool job_cgroup_is_watched(const JobCgroup *cgroup);

/* These update the record's counters, and leave them unchanged on failure. */
int job_cgroup_measure_cpu(const JobCgroup *cgroup, Record *record);
void job_cgroup_measure_memory_and_disk(const JobCgroup *cgroup, Record *record);

int job_cgroup_write_cpu(const JobCgroup *cgroup, const CpuSetting *setting, Error *error);

/* Signals those of the payload's processes that have a handler for it. */
void job_cgroup_warn(const JobCgroup *cgroup, int signal_number);

/* The starter must never be frozen, so its helpers are moved to j-<id>/frozen. */
int job_cgroup_freeze_payload(const JobCgroup *cgroup);
int job_cgroup_freeze_helpers(const JobCgroup *cgroup);

/* These undo the freezes above and BPF's SIGSTOP. A job that the scheduler froze stays frozen. */
int job_cgroup_thaw(const JobCgroup *cgroup);
void job_cgroup_continue(const JobCgroup *cgroup);

int job_cgroup_kill(const JobCgroup *cgroup);
