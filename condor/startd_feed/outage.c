#include "condor/startd_feed/outage.h"

#include <inttypes.h>

#include "cgroup/groups.h"
#include "cgroup/job.h"
#include "cgroup/scope.h"
#include "policy/job/saved_state.h"

typedef struct Scan {
	Outage *outage;
	HoldHandler handle;
	void *context;
	bool must_judge; /* there is no keeper to do it */
} Scan;

/* Only root can ask the kernel when the job was continued. This is later, so never too strict. */
static void restart_clock(Outage *outage, const Record *record, JobClock *clock, uint64_t now)
{
	AUTO_FREE char *key = string_format("%" PRIu64, record->attempt);

	if (!outage->resumed)
		outage->resumed = allocated(json_object());
	if (!json_object_get(outage->resumed, key))
		json_object_set_new(outage->resumed, key, json_integer((json_int_t)now));
	job_clock_set_suspended(clock, false, json_count_at(outage->resumed, key));
}

/* As the agent does: by the same function, limits and clock. */
static EndReason judge(Outage *outage, const JobCgroup *job, const Record *record,
		       SavedState *saved)
{
	/* The time comes first, so that what is then seen to run has run at that time. */
	uint64_t now = now_usec(CLOCK_MONOTONIC);
	JobActivity activity = job_cgroup_activity(job);

	if (saved->limits.observe || activity.suspended)
		return END_NONE;
	if (record->state == JOB_SUSPENDED)
		restart_clock(outage, record, &saved->clock, now);

	/* With none of the user's code running, the kernel would see no end to record. */
	if (!activity.payload_running && !activity.helpers_running)
		return END_NONE;

	Progress progress = {
		.runtime_usec = job_clock_runtime_usec(&saved->clock, now),
		.cpu_usec = job_cgroup_cpu_usec(job),
		.cores = record->node_cores,
		.transferring = activity.payload_done,
		.helpers_running = activity.helpers_running,
	};
	return limits_judge(&saved->limits, &progress).exceeded;
}

/* It has no figure that grows, since each change of the ad costs the startd a look at every slot.
 */
static char *reason_for(EndReason cause, const Record *record, const Limits *limits)
{
	bool cpu = cause == END_CPU_LIMIT;

	return string_format(
		"Held: the job passed the %s limit of group %s, which was %s for it. "
		"Shorten the job, or use a group with a higher limit.",
		cpu ? "CPU" : "runtime", record->group,
		duration_format(cpu ? limits->max_cpu_usec : limits->max_runtime_usec).text);
}

static void examine(const Scan *scan, const JobCgroup *job, const Record *record, SavedState *saved)
{
	Hold hold = { record->slot, record->scheduler_job, record->end_reason, record->reason };
	AUTO_FREE char *reason = NULL;

	if (record->state != JOB_STOPPING) {
		hold.cause = keeper_mark_reason(job_cgroup_mark(job));
		if (hold.cause == END_NONE && scan->must_judge)
			hold.cause = judge(scan->outage, job, record, saved);
		hold.reason = reason = reason_for(hold.cause, record, &saved->limits);
	}
	if (hold.cause != END_NONE && hold.cause != END_EXITED &&
	    job_cgroup_activity(job).populated)
		scan->handle(scan->context, &hold);
}

static void visit_job(void *scan, const char *group_path, const char *name)
{
	AUTO(job_cgroup_close) JobCgroup *job = NULL;
	Record record;
	Error error;
	SavedState saved;

	if (job_cgroup_open(group_path, name, &job, &error) < 0)
		return;

	AUTO_FREE char *note = job_cgroup_note(job);
	if (note && saved_state_decode(note, &record, &saved, &error) >= 0 && record.slot[0] &&
	    record.state != JOB_FINISHED)
		examine(scan, job, &record, &saved);
}

void outage_find_holds(Outage *outage, HoldHandler handle, void *context)
{
	Scan scan = { outage, handle, context,
		      .must_judge = !scope_has_keeper() && !scope_is_paused() };

	group_cgroup_walk_paths(SCOPE_CGROUP, &(PathVisitor){ &scan, .job = visit_job });
}

void outage_end(Outage *outage)
{
	json_decref(TAKE(outage->resumed));
}
