/* Keeps a job's record up to date. */
#pragma once

#include "agent/job.h"

/* The times alone, which cost no system call. */
void job_update_times(Job *job);

/* What only BPF counts. */
void job_take_counts(Job *job, const KernelUsage *usage);

/* Both, and the CPU time: all that the charge depends on. */
void job_measure_bill(Job *job);

/* Everything, as of now. It also renews the job's note. */
void job_measure(Job *job);

/* Everything, for a job that ended at that monotonic time. */
void job_measure_end(Job *job, uint64_t ended_usec, const KernelUsage *usage);

/* Writes the record and the saved state to the job's cgroup, as its note. */
int job_remember(const Job *job);
