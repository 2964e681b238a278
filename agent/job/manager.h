/* Owns all jobs on the node. It admits, adopts and removes them. */
#pragma once

#include "agent/job/shares.h"

typedef struct JobManager {
	JobContext context;
	JobList list; /* A finished job stays until its record is on disk. */
	GroupTree tree;
	Shares shares;
	uint64_t last_id;
	uint64_t refresh_count;
	uint64_t not_admitted; /* requests for a job that were refused or that failed */
	size_t unadopted;      /* jobs in the tree that this agent could not adopt */
} JobManager;

/* Takes the policy. */
void jobs_init(JobManager *manager, sd_event *loop, Policy *policy);

/* The BPF programs must be loaded. */
int jobs_open_kernel(JobManager *manager, Error *error);

/* Adopts the jobs that an earlier agent has left, and applies the policy to them. */
int jobs_adopt(JobManager *manager, Error *error);

/* Makes the process behind `pidfd` a job in `group`. The caller describes the job in `record`, and
 * gives its limits and its request in `saved`. */
int jobs_admit(JobManager *manager, const Group *group, const Record *record,
	       const SavedState *saved, int pidfd, Job **job, Error *error);

/* Removes and frees a job whose final record is on disk, unless the job has changed since. */
void jobs_retire(JobManager *manager, Job *job);

Job *jobs_find(const JobManager *manager, uint64_t id);

/* Takes the policy. */
void jobs_set_policy(JobManager *manager, Policy *policy);
int jobs_set_paused(JobManager *manager, bool paused, Error *error);

void jobs_update_shares(JobManager *manager);

/* Does the same, and also repairs the values that something else has changed. */
void jobs_verify_shares(JobManager *manager);

/* Measures every job for a report, and catches the changes that raise no event. A flush reviews
 * every job. Otherwise steady jobs take turns at that, and the groups without jobs are removed. */
void jobs_refresh(JobManager *manager, bool is_flush);

/* Measures every job, and acts on none. */
void jobs_measure(JobManager *manager);
