/* Gathers the facts about a job, and carries out what policy/job/lifecycle.h decides from them. */
#pragma once

#include "agent/job/job.h"

/* Does whatever is due for the job. It is safe to call at any time. */
void job_review(Job *job);

/* Reviews the job whenever something happens to it. Takes `leader`, which is a pidfd of the first
 * process, or negative if that process has ended. */
int job_watch(Job *job, int leader);

int job_set_kernel_limits(const Job *job, bool payload_has_begun);

/* Raises the job's limits where the present policy allows more. */
void job_follow_policy(Job *job);

/* These are the admin's commands. Both refuse a job that is already stopping. */
int job_extend(Job *job, uint64_t usec, Error *error);
int job_kill(Job *job, Error *error);
