/* cgquota-keeper: freezes the jobs that are past their limits while the agent is away. The tick
 * cannot do that: a job may wake itself from SIGSTOP, or sleep across every tick. The keeper lives
 * in the jobs' scope, and knows only what the kernel does. */
#include <poll.h>
#include <sys/prctl.h>

#include "bpf/kernel.h"
#include "cgroup/groups.h"
#include "cgroup/job.h"
#include "cgroup/scope.h"
#include "common/log.h"
#include "common/text.h"
#include "os/options.h"
#include "policy/job/date_steps.h"
#include "policy/job/limits.h"
#include "policy/job/saved_state.h"

#define ROUND_MSEC 250
#define DATE_LOOK_MSEC 30000

_Static_assert((int)OVERRUN_RUNTIME == MARK_RUNTIME && (int)OVERRUN_CPU == MARK_CPU,
	       "a mark's cause is an Overrun");

/* The starter blocks until its child has reached exec. A payload that has computed this long has.
 */
#define FREEZE_SAFE_AFTER_CPU_USEC (500 * USEC_PER_MSEC)

typedef struct Keeper {
	Kernel *kernel;
	bool agent_is_up;
	DateSteps date_steps;
} Keeper;

/* A starter that only sends files is left to finish, and a suspended job's clock stands. */
static Overrun judge(const Keeper *keeper, const JobCgroup *job, const JobActivity *activity)
{
	KernelLimits limits = kernel_read_limits(keeper->kernel, job_cgroup_id(job));
	uint64_t now_ns = now_usec(CLOCK_MONOTONIC) * NSEC_PER_USEC;

	if (keeper->agent_is_up || limits.job == 0 || activity->suspended ||
	    !(activity->payload_running || activity->helpers_running))
		return OVERRUN_NONE;

	/* It was suspended, and has met no tick since it was continued. */
	if (limits.deadline_ns == 0) {
		limits.deadline_ns = now_ns + limits.left_ns;
		kernel_set_job(keeper->kernel, &limits);
	}
	return find_overrun(&limits, now_ns, job_cgroup_cpu_usec(job) * NSEC_PER_USEC,
			    !activity->payload_running);
}

static void stop(const JobCgroup *job, const JobActivity *activity, const KernelUsage *usage)
{
	bool safe = job_cgroup_starter_id(job) == 0 || usage->overrun_ns >= RESTLESS_NS ||
		    job_cgroup_payload_cpu_usec(job) >= FREEZE_SAFE_AFTER_CPU_USEC;

	if (activity->payload_running && safe)
		job_cgroup_freeze_payload(job);
	if (activity->helpers_running)
		job_cgroup_freeze_helpers(job);
}

/* The agent's note says whose job it is. Nothing but the log depends on it. */
static void log_stop(const JobCgroup *job, const char *name)
{
	AUTO_FREE char *note = job_cgroup_note(job);
	Record record = { .id = strtoull(name + strlen(JOB_CGROUP_PREFIX), NULL, 10) };

	if (note)
		saved_state_decode(note, &record, &(SavedState){ 0 }, &(Error){ "" });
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

	KernelUsage usage = kernel_read_job(keeper->kernel, job_cgroup_id(job));
	if (keeper->agent_is_up && usage.overrun == OVERRUN_NONE)
		return;

	JobActivity activity = job_cgroup_activity(job);
	KeeperMark mark = job_cgroup_mark(job);
	if (mark.cause == OVERRUN_NONE) {
		mark = (KeeperMark){ usage.overrun ? usage.overrun : judge(keeper, job, &activity),
				     now };
		if (mark.cause == OVERRUN_NONE || !activity.populated)
			return;
		job_cgroup_set_mark(job, mark);
	}

	stop(job, &activity, &usage);
	if (mark.since_usec == now && !keeper->agent_is_up)
		log_stop(job, name);
	if (now >= date_steps_kill_time(&keeper->date_steps, mark.since_usec) && activity.populated)
		job_cgroup_kill(job);
}

static void make_round(Keeper *keeper)
{
	group_cgroup_walk_paths(SCOPE_CGROUP, &(PathVisitor){ keeper, .job = visit_job });
}

/* Each round looks at every job, so it does not matter whose alarm it is. */
static void on_alarm(void *context, uint64_t job)
{
}

/* While the agent is up this sleeps. An alarm then gets a round a little later, in case the agent
 * hangs. */
__attribute__((noreturn)) static void keep(Keeper *keeper)
{
	struct pollfd agent = { STDIN_FILENO, POLLIN, 0 };
	struct pollfd events[] = { { kernel_event_fd(keeper->kernel), POLLIN, 0 }, agent };

	for (;;) {
		date_steps_look(&keeper->date_steps);
		if (!keeper->agent_is_up)
			poll(events, 1, ROUND_MSEC);
		else if (poll(events, 2, DATE_LOOK_MSEC) == 0)
			continue;
		else
			keeper->agent_is_up = poll(&agent, 1, ROUND_MSEC) <= 0;
		kernel_dispatch(keeper->kernel);
		make_round(keeper);
	}
}

static const Usage usage = {
	.program = "cgquota-keeper",
	.summary = "Stop overdue jobs while the agent is away. "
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
	if (kernel_open(KEEPER_ALARMS, on_alarm, NULL, &keeper.kernel, &error) < 0) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	keep(&keeper);
}
