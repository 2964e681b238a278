#include "agent/measure.h"

#include <sys/param.h>

int job_remember(const Job *job)
{
	AUTO_FREE char *note = saved_state_encode(&job->record, &job->saved);

	return job_cgroup_set_note(job->cgroup, note);
}

static void set_times(Job *job, uint64_t now)
{
	job->record.wall_usec = usec_sub(now, job->saved.clock.admitted_usec);
	job->record.suspended_usec =
		MIN(job_clock_suspended_usec(&job->saved.clock, now), job->record.wall_usec);
}

void job_update_times(Job *job)
{
	if (job->record.state != JOB_FINISHED)
		set_times(job, now_usec(CLOCK_MONOTONIC));
}

void job_take_counts(Job *job, const KernelUsage *usage)
{
	Record *record = &job->record;

	record->processes = MAX(record->processes, 1 + usage->forks);
	record->received_bytes = MAX(record->received_bytes, usage->received_bytes);
	record->sent_bytes = MAX(record->sent_bytes, usage->sent_bytes);
}

static void read_cpu(Job *job, const KernelUsage *usage)
{
	int r = job_cgroup_measure_cpu(job->cgroup, &job->record);
	if (r < 0)
		log_job(job, LOG_ERR, r, "Cannot read its cpu.stat");
	job_take_counts(job, usage);
}

void job_measure_bill(Job *job)
{
	KernelUsage usage = kernel_read_job(job->agent->kernel, job->record.attempt);

	job_update_times(job);
	read_cpu(job, &usage);
}

void job_measure(Job *job)
{
	if (job->record.state == JOB_FINISHED)
		return;

	job_measure_bill(job);
	job_cgroup_measure_memory_and_disk(job->cgroup, &job->record);
	/* The next agent then knows that the job was still as described at this time. */
	job_remember(job);
}

void job_measure_end(Job *job, uint64_t ended_usec, const KernelUsage *usage)
{
	set_times(job, ended_usec);
	read_cpu(job, usage);
	job_cgroup_measure_memory_and_disk(job->cgroup, &job->record);
}
