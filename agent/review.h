/* What happens to a job while it is here: its clock, its limits and its end. */
#pragma once

#include "agent/job.h"

/* Looks at the job and does whatever is due. Safe to call at any time. */
void job_review(Job *job);

/* For each report. A job that just computes needs only its times and its CPU read, unless this is
 * to be done `thoroughly`. Any other is reviewed and measured, which also renews its note. */
void job_look_in(Job *job, bool thoroughly);

/* Takes on whatever the present policy allows beyond the job's limits. */
void job_follow_policy(Job *job);

/* The admin's actions. Both refuse a job that is already stopping. */
int job_extend(Job *job, uint64_t usec, Error *error);
int job_kill(Job *job, Error *error);

/* Gives the kernel the job's limits. */
int job_tell_kernel(Job *job);
