/* One job on this node, and the measurements that keep its record up to date. */
#pragma once

#include <sys/queue.h>

#include "agent/job/tree.h"
#include "bpf/kernel.h"
#include "cgroup/job.h"
#include "common/log.h"
#include "policy/job/lifecycle.h"

/* A job only sets these flags. After each event the main loop acts on them and clears them. */
typedef struct JobChanges {
	bool records; /* The spool lacks the present record of some job. */
	bool shares;  /* The node must be divided among its jobs again. */
	bool slots;   /* The startd must be told of its slots again. */
} JobChanges;

/* What all jobs on the node have in common. */
typedef struct JobContext {
	sd_event *loop;
	Kernel *kernel;
	Policy *policy;
	bool paused;
	DateSteps date_steps;
	JobChanges changes;

	/* These count finished jobs, by what ended them and by what would have ended them. */
	uint64_t ended[END_REASON_COUNT];
	uint64_t observed[END_REASON_COUNT];
} JobContext;

typedef struct Job {
	TAILQ_ENTRY(Job) link;
	JobContext *context;
	TreeGroup *group;
	JobCgroup *cgroup;
	CpuShare share;

	/* These two are saved on the cgroup, for the next agent. */
	Record record;
	SavedState saved;
	bool needs_spooling; /* The spool lacks the present record. */
	bool is_stuck;       /* The job has finished, but one of its tasks cannot be killed. */

	/* The rest belongs to review.c. */
	sd_event_source *timer;
	sd_event_source *leader;        /* NULL once the first process has ended */
	uint64_t runtime_in_force_usec; /* as the scheduler is told */
	uint64_t payload_since_usec;    /* when the payload was first seen to run, or 0 */
	uint64_t killed_usec;           /* when the job was first killed, or 0 */
	bool is_steady;    /* Only the payload runs, and any change of that raises an event. */
	bool just_adopted; /* The job has not been reviewed since its adoption. */
} Job;

typedef TAILQ_HEAD(, Job) JobList;

#define log_job(job, priority, code, ...)                                                          \
	log_write((priority), SUBJECT_OF(&(job)->record), (code), __VA_ARGS__)

/* Once the starter has ended, the slot may belong to the next job. */
static inline bool job_has_slot(const Job *job)
{
	return job_kind_of(&job->record)->has_scheduler && job->leader &&
	       job->record.state != JOB_FINISHED;
}

static inline bool job_awaits_hold(const Job *job)
{
	return job_has_slot(job) && job->record.state == JOB_STOPPING &&
	       job->record.end_reason != END_EXITED;
}

static inline void job_request_spooling(Job *job)
{
	job->needs_spooling = job->context->changes.records = true;
}

/* Measures what the charge depends on, for a job that ran until that monotonic time. */
void job_measure_charge(Job *job, uint64_t until_usec);

/* Measures everything as of now and saves the state, unless the job has finished. */
void job_measure(Job *job);

/* Returns a copy of the record, brought up to date from BPF's counters without a system call. */
Record job_estimate_record(const Job *job, const KernelUsage *usage);
