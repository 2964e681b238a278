/* cgquota-keeper: freezes the jobs that are past their limits while the agent is down. BPF alone is
 * not enough: a job may wake itself from SIGSTOP, or sleep at every timer tick. The keeper runs in
 * the jobs' scope, and takes the limits from the BPF maps. */
#include <poll.h>
#include <sys/prctl.h>

#include "bpf/kernel.h"
#include "cgroup/groups.h"
#include "cgroup/job.h"
#include "cgroup/scope.h"
#include "common/log.h"
#include "common/map.h"
#include "common/text.h"
#include "os/options.h"
#include "policy/job/lifecycle.h"

#define SCAN_MSEC 250
#define DATE_CHECK_MSEC 30000

typedef struct Keeper {
	Kernel *kernel;
	bool agent_is_up;
	bool freeze_is_pending; /* The last scan found a payload that was not yet safe to freeze. */
	DateSteps date_steps;
	/* uint64_t, by cgroup name: since when each running payload has been seen to run */
	Map payloads, last_payloads;
} Keeper;

static uint64_t track_payload_age(Keeper *keeper, const char *name, uint64_t now)
{
	const uint64_t *last = map_find(&keeper->last_payloads, name);
	uint64_t since = last ? *last : now;

	*MAP_ENSURE(&keeper->payloads, name, uint64_t) = since;
	return now - since;
}

/* A starter that only sends files is left to finish. The clock of a suspended job is stopped. */
static Overrun check_limits(const Keeper *keeper, const JobCgroup *job, const JobActivity *activity)
{
	KernelLimits limits = kernel_read_limits(keeper->kernel, job->id);
	uint64_t now_ns = now_usec(CLOCK_MONOTONIC) * NSEC_PER_USEC;

	if (keeper->agent_is_up || limits.job == 0 || activity->suspended ||
	    !(activity->payload_running || activity->helpers_running))
		return OVERRUN_NONE;

	/* The job was suspended, and no tick has seen it since it was resumed. */
	if (limits.deadline_ns == 0) {
		limits.deadline_ns = now_ns + limits.left_ns;
		kernel_set_job(keeper->kernel, &limits);
	}
	return find_overrun(&limits, now_ns, job_cgroup_cpu_usec(job) * NSEC_PER_USEC,
			    !activity->payload_running);
}

static void freeze_payload(Keeper *keeper, const JobCgroup *job, uint64_t age_usec,
			   const KernelUsage *usage)
{
	if (freeze_delay_usec(job->starter_id != 0, age_usec,
			      usage->overrun_ns >= RESISTS_STOP_NS) == 0)
		job_cgroup_freeze_payload(job);
	else
		keeper->freeze_is_pending = true;
}

/* The agent's saved state says whose job it is. Only the log depends on that. */
static void log_stop(const JobCgroup *job, const char *name)
{
	Record record = { .id = strtoull(name + strlen(JOB_CGROUP_PREFIX), NULL, 10) };

	job_cgroup_load(job, &record, &(SavedState){ 0 }, &(Error){ "" });
	log_write(LOG_WARNING, SUBJECT_OF(&record), 0,
		  "Stopped %s past its limit, with the agent away", name);
}

static void visit_job(void *context, const char *group_path, const char *name)
{
	AUTO(job_cgroup_close) JobCgroup *job = NULL;
	Keeper *keeper = context;
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (job_cgroup_open(group_path, name, &job, &(Error){ "" }) < 0)
		return;

	KernelUsage usage = kernel_read_job(keeper->kernel, job->id);
	if (keeper->agent_is_up && usage.overrun == OVERRUN_NONE)
		return;

	JobActivity activity = job_cgroup_activity(job);
	uint64_t age_usec = activity.payload_running ? track_payload_age(keeper, name, now) : 0;
	KeeperStop stop = job_cgroup_read_keeper_stop(job);
	bool is_new = stop.cause == END_NONE;
	if (is_new) {
		stop.cause = overrun_reason(usage.overrun ? usage.overrun
							  : check_limits(keeper, job, &activity));
		stop.since_usec = now;
		if (stop.cause == END_NONE || !activity.populated)
			return;
		job_cgroup_write_keeper_stop(job, stop);
	}

	if (activity.payload_running)
		freeze_payload(keeper, job, age_usec, &usage);
	if (activity.helpers_running)
		job_cgroup_freeze_helpers(job);
	if (is_new && !keeper->agent_is_up)
		log_stop(job, name);
	if (now >= date_steps_kill_time(&keeper->date_steps, stop.since_usec) && activity.populated)
		job_cgroup_kill(job);
}

/* A scan checks every job, so it does not matter which job raised an alarm. */
static void scan_jobs(Keeper *keeper)
{
	keeper->freeze_is_pending = false;
	keeper->last_payloads = keeper->payloads;
	keeper->payloads = (Map){ 0 };
	group_cgroup_walk(SCOPE_CGROUP, &(TreeVisitor){ keeper, .job = visit_job });
	map_clear(&keeper->last_payloads);
}

/* Returns whether a scan is due. While the agent is up, only an alarm leads to a scan. That scan
 * comes a little later, and matters only if the agent hangs. */
static bool wait_for_work(Keeper *keeper)
{
	struct pollfd agent = { STDIN_FILENO, POLLIN, 0 };
	struct pollfd events[] = { { kernel_event_fd(keeper->kernel), POLLIN, 0 }, agent };

	if (!keeper->agent_is_up)
		poll(events, 1, SCAN_MSEC);
	else if (keeper->freeze_is_pending || poll(events, 2, DATE_CHECK_MSEC) != 0)
		keeper->agent_is_up = poll(&agent, 1, SCAN_MSEC) <= 0;
	else
		return false;
	kernel_dispatch(keeper->kernel);
	return true;
}

static const Usage usage = {
	.program = "cgquota-keeper",
	.summary = "Stop jobs that are past a limit while the agent is down. "
		   "cgquotad starts this program.",
};

int main(int argc, char **argv)
{
	static Keeper keeper = { .agent_is_up = true };
	Error error;

	/* The anchor only holds the scope open. As a process of its own it outlasts any keeper. */
	if (argc > 0 && text_equal(argv[0], ANCHOR_NAME)) {
		prctl(PR_SET_NAME, ANCHOR_NAME);
		for (;;)
			pause();
	}

	options_parse(&usage, argc, argv);
	log_use_journal();
	if (kernel_open(KEEPER_ALARMS, NULL, NULL, &keeper.kernel, &error) < 0) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	for (bool scan_is_due = false;; scan_is_due = wait_for_work(&keeper)) {
		date_steps_update(&keeper.date_steps, now_usec(CLOCK_REALTIME),
				  now_usec(CLOCK_MONOTONIC));
		if (scan_is_due)
			scan_jobs(&keeper);
	}
}
