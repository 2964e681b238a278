#include "condor/startd_feed/outage.h"

#include <inttypes.h>

#include "cgroup/groups.h"
#include "cgroup/job.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "policy/job/lifecycle.h"

typedef struct Scan {
	Outage *outage;
	CronAds *ads;
	bool checks_limits; /* There is no keeper to do that. */
} Scan;

/* Only root can ask BPF when the job was resumed. This time is later, so it is never too strict. */
static uint64_t first_seen_resumed(Outage *outage, const Record *record, uint64_t now)
{
	AUTO_FREE char *key = string_format("%" PRIu64, record->attempt);
	uint64_t *usec = MAP_ENSURE(&outage->resumed, key, uint64_t);

	if (*usec == 0)
		*usec = now;
	return *usec;
}

/* Takes the step that the agent would take, on this program's copy of the job's state. */
static void check_limits(Outage *outage, const JobCgroup *job, Record *record, SavedState *saved)
{
	/* The time is read first, so that whatever is then seen to run was running at that time. */
	JobFacts facts = { .now = now_usec(CLOCK_MONOTONIC), .leader_running = true };

	facts.activity = job_cgroup_activity(job);
	if (facts.activity.suspended)
		return;
	if (record->state == JOB_SUSPENDED)
		facts.resumed_usec = first_seen_resumed(outage, record, facts.now);

	/* If none of the user's code runs, BPF sees no exit and cannot record why the job ended. */
	if (!facts.activity.payload_running && !facts.activity.helpers_running)
		return;
	facts.cpu_usec = job_cgroup_cpu_usec(job);
	lifecycle_step(record, saved, &facts);
}

/* The text has no figure that grows, since each new ad makes the startd check every slot. */
static char *reason_for(const Record *record, const Limits *limits)
{
	bool cpu = record->end_reason == END_CPU_LIMIT;

	return string_format(
		"Held: the job passed the %s limit of group %s, which was %s for it. "
		"Shorten the job, or use a group with a higher limit.",
		cpu ? "CPU" : "runtime", record->group,
		duration_format(cpu ? limits->max_cpu_usec : limits->max_runtime_usec).text);
}

static void publish_if_stopped(const Scan *scan, const JobCgroup *job, Record *record,
			       SavedState *saved)
{
	if (record->state != JOB_STOPPING) {
		record->end_reason = job_cgroup_read_keeper_stop(job).cause;
		if (record->end_reason == END_NONE && scan->checks_limits)
			check_limits(scan->outage, job, record, saved);

		AUTO_FREE char *reason = reason_for(record, &saved->limits);
		TEXT_COPY(record->reason, reason);
	}
	if (record->end_reason != END_NONE && record->end_reason != END_EXITED &&
	    job_cgroup_activity(job).populated)
		cron_ads_publish_hold(scan->ads, record);
}

static void visit_job(void *scan, const char *group_path, const char *name)
{
	AUTO(job_cgroup_close) JobCgroup *job = NULL;
	SavedState saved;
	Record record;
	Error error;

	if (job_cgroup_open(group_path, name, &job, &error) >= 0 &&
	    job_cgroup_load(job, &record, &saved, &error) >= 0 &&
	    job_kind_of(&record)->has_scheduler && record.state != JOB_FINISHED)
		publish_if_stopped(scan, job, &record, &saved);
}

void outage_publish_holds(Outage *outage, CronAds *ads)
{
	Scan scan = { outage, ads, .checks_limits = !scope_has_keeper() && !scope_is_paused() };

	group_cgroup_walk(SCOPE_CGROUP, &(TreeVisitor){ &scan, .job = visit_job });
}

void outage_end(Outage *outage)
{
	map_clear(&outage->resumed);
}
