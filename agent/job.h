/* A job on this node, and how it comes and goes. review.h has what happens in between. */
#pragma once

#include "agent/agent.h"
#include "cgroup/job.h"
#include "common/log.h"
#include "policy/job/saved_state.h"
#include "policy/share/plan.h"

struct Job {
	Agent *agent;
	TAILQ_ENTRY(Job) link;
	Branch *branch;
	JobCgroup *cgroup;

	/* These two are kept on the cgroup, for the next agent. */
	Record record;
	SavedState saved;

	sd_event_source *timer;
	sd_event_source *leader; /* NULL once the first process has ended */
	Allotment allotment;
	CpuSetting cpu_in_force;
	uint64_t runtime_in_force_usec; /* as the scheduler is told */
	uint64_t payload_since_usec; /* when the payload was first seen to run; 0 if it does not */
	uint64_t killed_usec;        /* 0 until it is */
	bool stuck;                  /* its record is closed, but a task has not died */
	bool payload_began;          /* PreCmd and input transfer are behind it */
	bool settled; /* it just computes, and whatever changes that raises an event */
	bool adopted; /* and not reviewed since */
	bool unsaved; /* the spool lacks the present record */
};

#define log_job(job, priority, code, ...)                                                          \
	log_write((priority), SUBJECT_OF(&(job)->record), (code), __VA_ARGS__)

static inline bool job_is_scheduled(const Job *job)
{
	return job->record.slot[0] != '\0';
}

/* Once the starter has gone, the slot may be the next job's. */
static inline bool job_has_slot(const Job *job)
{
	return job_is_scheduled(job) && job->leader && job->record.state != JOB_FINISHED;
}

static inline bool job_awaits_hold(const Job *job)
{
	return job_has_slot(job) && job->record.state == JOB_STOPPING &&
	       job->record.end_reason != END_EXITED;
}

/* Makes the process behind `pidfd` a job in `group`. The caller gives the record's description of
 * the job, and the saved state's limits and what it knows of the request. */
int job_admit(Agent *agent, const Group *group, const Record *record, const SavedState *saved,
	      int pidfd, Job **job, Error *error);

/* Takes on a job that an earlier agent admitted. It is not acted on until its first review. */
void job_adopt(Agent *agent, Branch *branch, const char *cgroup_name);

/* For a job whose final record is on disk: removes its cgroup and frees it, once both are at rest.
 */
void job_retire(Job *job);
