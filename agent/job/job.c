#include "agent/job/job.h"

#include <sys/param.h>

static void update_record(Record *record, const JobClock *clock, const KernelUsage *usage,
			  uint64_t now)
{
	record->wall_usec = usec_sub(now, clock->admitted_usec);
	record->suspended_usec = MIN(job_clock_suspended_usec(clock, now), record->wall_usec);
	record->processes = MAX(record->processes, 1 + usage->forks);
	record->received_bytes = MAX(record->received_bytes, usage->received_bytes);
	record->sent_bytes = MAX(record->sent_bytes, usage->sent_bytes);
}

void job_measure_charge(Job *job, uint64_t until_usec)
{
	KernelUsage usage = kernel_read_job(job->context->kernel, job->record.attempt);

	update_record(&job->record, &job->saved.clock, &usage, until_usec);
	int r = job_cgroup_measure_cpu(job->cgroup, &job->record);
	if (r < 0)
		log_job(job, LOG_ERR, r, "Cannot read its cpu.stat");
}

void job_measure(Job *job)
{
	if (job->record.state == JOB_FINISHED)
		return;

	job_measure_charge(job, now_usec(CLOCK_MONOTONIC));
	job_cgroup_measure_memory_and_disk(job->cgroup, &job->record);
	/* The next agent then knows that the job was still in this state at this time. */
	job_cgroup_save(job->cgroup, &job->record, &job->saved);
}

Record job_estimate_record(const Job *job, const KernelUsage *usage)
{
	Record record = job->record;

	if (record.state != JOB_FINISHED) {
		update_record(&record, &job->saved.clock, usage, now_usec(CLOCK_MONOTONIC));
		/* Both sources lag and neither counts too much, so the larger is the better. */
		record.cpu_usec = MAX(record.cpu_usec, usage->cpu_ns / NSEC_PER_USEC);
	}
	return record;
}
