#include "agent/job/review.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "common/text.h"
#include "policy/job/reason.h"

#define TIMER_ACCURACY_USEC USEC_PER_MSEC

/* A job whose cgroup cannot be watched is polled. */
#define POLL_USEC (250 * USEC_PER_MSEC)

static bool is_enforced(const Job *job)
{
	return limits_are_enforced(&job->saved.limits, job->context->paused);
}

static __u64 to_nsec(uint64_t usec)
{
	return usec == USEC_INFINITY ? KERNEL_NO_LIMIT : usec * NSEC_PER_USEC;
}

int job_set_kernel_limits(const Job *job, bool payload_has_begun)
{
	const JobClock *clock = &job->saved.clock;
	const Limits *limits = &job->saved.limits;
	uint64_t deadline =
		usec_add(clock->admitted_usec + clock->suspended_usec, limits->max_runtime_usec);
	KernelLimits entry = {
		.job = job->record.attempt,
		.admitted_ns = to_nsec(clock->admitted_usec),
		.starter = job->cgroup->starter_id,
		.deadline_ns = KERNEL_NO_LIMIT,
		.cpu_budget_ns = KERNEL_NO_LIMIT,
	};

	if (job->record.state == JOB_STOPPING) {
		entry.deadline_ns = to_nsec(job->saved.stopping_since_usec);
	} else if (is_enforced(job)) {
		entry.deadline_ns = to_nsec(deadline);
		entry.cpu_budget_ns = to_nsec(limits->max_cpu_usec);
		entry.grace_ns = to_nsec(limits->transfer_grace_usec);
		if (!payload_has_begun)
			entry.grace_ns = pending_grace(entry.grace_ns);
		if (clock->suspended_since_usec > 0 && deadline != USEC_INFINITY) {
			entry.deadline_ns = 0;
			entry.left_ns = to_nsec(usec_sub(deadline, clock->suspended_since_usec));
		}
	}
	return kernel_set_job(job->context->kernel, &entry);
}

/* Returns when BPF restarted the clock of a suspended job, or 0 if it has not. */
static uint64_t read_resumption_usec(const Job *job)
{
	KernelLimits limits = kernel_read_limits(job->context->kernel, job->record.attempt);

	return limits.left_ns > 0 && limits.deadline_ns > 0
		       ? (limits.deadline_ns - limits.left_ns) / NSEC_PER_USEC
		       : 0;
}

/* The job may have ended or been suspended while no agent was up. The best guess for that time is
 * when BPF last saw the job run. */
static void add_facts_of_outage(const Job *job, const KernelUsage *usage, JobFacts *facts)
{
	__u64 seen_ns = facts->activity.populated ? usage->last_worked_ns : usage->last_seen_ns;

	facts->changed_usec = MAX(seen_ns / NSEC_PER_USEC,
				  job->saved.clock.admitted_usec + job->record.wall_usec);
	if (facts->stopped_at == END_NONE)
		facts->stopped_at = job_cgroup_read_keeper_stop(job->cgroup).cause;
}

static JobFacts gather_facts(Job *job)
{
	JobContext *context = job->context;
	JobActivity activity = job_cgroup_activity(job->cgroup);
	KernelUsage usage = kernel_read_job(context->kernel, job->record.attempt);
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	date_steps_update(&context->date_steps, now_usec(CLOCK_REALTIME), now);
	if (!activity.payload_running || job->payload_since_usec == 0)
		job->payload_since_usec = activity.payload_running ? now : 0;

	JobFacts facts = {
		.now = now,
		.date_steps = context->date_steps,
		.paused = context->paused,
		.activity = activity,
		.leader_running = job->leader != NULL,
		.changed_usec = now,
		.payload_age_usec = activity.payload_running ? now - job->payload_since_usec : 0,
		.resumed_usec = job->record.state == JOB_SUSPENDED ? read_resumption_usec(job) : 0,
		.killed_usec = job->killed_usec,
		.stopped_at = overrun_reason(usage.overrun),
		.resists_stop = usage.overrun_ns >= RESISTS_STOP_NS,
	};
	if (job->saved.limits.max_cpu_usec != USEC_INFINITY) {
		uint64_t accounted_usec = job_cgroup_cpu_usec(job->cgroup);

		facts.cpu_usec = MAX(usage.cpu_ns / NSEC_PER_USEC, accounted_usec);
	}
	if (job->just_adopted)
		add_facts_of_outage(job, &usage, &facts);
	job->just_adopted = false;
	return facts;
}

static void log_if_failed(const Job *job, int result, const char *action)
{
	if (result < 0)
		log_job(job, LOG_ERR, result, "Cannot %s", action);
}

static void act_on_processes(Job *job, const JobActions *actions, uint64_t now)
{
	if (actions->warn)
		job_cgroup_warn(job->cgroup, (int)job->saved.limits.warn_signal);
	if (actions->freeze_payload)
		log_if_failed(job, job_cgroup_freeze_payload(job->cgroup), "freeze it");
	if (actions->freeze_helpers)
		log_if_failed(job, job_cgroup_freeze_helpers(job->cgroup),
			      "freeze its PreCmd, PostCmd or transfer plugin");
	if (actions->kill)
		log_if_failed(job, job_cgroup_kill(job->cgroup), "kill it");
	if (actions->kill && job->killed_usec == 0)
		job->killed_usec = now;
}

/* Passes a change on to the next agent, the spool, the scheduler and the shares. */
static void publish(Job *job)
{
	JobChanges *changes = &job->context->changes;

	job->record.max_runtime_usec = job->saved.limits.max_runtime_usec;
	log_if_failed(job, job_cgroup_save(job->cgroup, &job->record, &job->saved),
		      "save its state on its cgroup");
	job_request_spooling(job);
	changes->slots |= job_kind_of(&job->record)->has_scheduler;
	changes->shares |= lifecycle_is_ending(&job->record);
}

static void finish(Job *job, const JobFacts *facts)
{
	Record *record = &job->record;

	job_measure_charge(job, facts->changed_usec);
	job_cgroup_measure_memory_and_disk(job->cgroup, record);
	job->context->ended[record->end_reason]++;
	job->context->observed[record->observed]++;
	publish(job);

	if (facts->activity.populated)
		log_job(job, LOG_ERR, 0,
			"One of its tasks cannot be killed. Closing its record without that task.");
	log_job(job, LOG_INFO, 0, "Finished (%s) after %s, with %s of CPU time",
		end_reason_names[record->end_reason], duration_format(record->wall_usec).text,
		duration_format(record->cpu_usec).text);
}

/* Returns the message for a job that has just passed a limit, or NULL. The caller frees it. */
static char *explain(const Job *job, const JobFacts *facts, const JobActions *actions)
{
	const Record *record = &job->record;

	if (!actions->observed && !(actions->stopped && facts->leader_running))
		return NULL;
	return stop_reason(job->context->policy, record, &job->saved,
			   actions->stopped ? record->end_reason : record->observed,
			   &actions->progress);
}

static void log_actions(const Job *job, const JobActions *actions, const char *reason, uint64_t now)
{
	if (actions->resumed)
		log_job(job, LOG_INFO, 0, "Resumed by the scheduler");
	if (actions->suspended)
		log_job(job, LOG_INFO, 0, "Suspended by the scheduler");
	if (actions->warn)
		log_job(job, LOG_INFO, 0, "Warned with SIG%s",
			sigabbrev_np((int)job->saved.limits.warn_signal));
	if (reason)
		log_job(job, LOG_NOTICE, 0, "%s%s",
			actions->observed ? "Observing only. Would have been: " : "", reason);
	if (actions->overdue)
		log_job(job, LOG_WARNING, 0,
			"Killing all of its processes, because it has not ended %s after it was stopped",
			duration_format(now - job->saved.stopping_since_usec).text);
}

static void update_runtime_in_force(Job *job, bool transferring)
{
	uint64_t usec = is_enforced(job) ? limits_runtime_in_force(&job->saved.limits, transferring)
					 : USEC_INFINITY;

	job->context->changes.slots |= job_has_slot(job) && usec != job->runtime_in_force_usec;
	job->runtime_in_force_usec = usec;
}

static void arm_timer(Job *job, uint64_t at_usec)
{
	if (!job_cgroup_is_watched(job->cgroup))
		at_usec = MIN(at_usec, now_usec(CLOCK_MONOTONIC) + POLL_USEC);
	sd_event_source_set_time(job->timer, at_usec);
	sd_event_source_set_enabled(job->timer, SD_EVENT_ONESHOT);
}

void job_review(Job *job)
{
	if (job->record.state == JOB_FINISHED)
		return;

	JobFacts facts = gather_facts(job);
	const JobActivity *activity = &facts.activity;
	if (job->record.state != JOB_STOPPING)
		update_runtime_in_force(job, activity->payload_done);

	JobActions actions = lifecycle_step(&job->record, &job->saved, &facts);
	job->is_steady = false;
	if (actions.finished) {
		finish(job, &facts);
		return;
	}

	/* The freeze or the kill comes first, so that nothing delays it. */
	act_on_processes(job, &actions, facts.now);
	AUTO_FREE char *reason = explain(job, &facts, &actions);
	if (actions.stopped && reason)
		TEXT_COPY(job->record.reason, reason);
	if (actions.save)
		publish(job);

	int r = job_set_kernel_limits(job, activity->payload_running || activity->payload_done);
	log_if_failed(job, r, "give its limits to the kernel");
	job->is_steady = r >= 0 && job->record.state == JOB_RUNNING && activity->payload_running &&
			 !activity->helpers_running;
	arm_timer(job, actions.review_at_usec);
	log_actions(job, &actions, reason, facts.now);
}

static void on_cgroup_change(void *job)
{
	job_review(job);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *job)
{
	job_review(job);
	return 0;
}

static int on_leader_exit(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Job *job = context;

	job->context->changes.slots |= job_awaits_hold(job);
	job->leader = sd_event_source_disable_unref(job->leader);
	job_review(job);
	return 0;
}

int job_watch(Job *job, int leader)
{
	sd_event *loop = job->context->loop;

	int r = leader < 0
			? 0
			: sd_event_add_io(loop, &job->leader, leader, EPOLLIN, on_leader_exit, job);
	if (job->leader)
		sd_event_source_set_io_fd_own(job->leader, true);
	else
		closep(&leader);

	if (r >= 0)
		r = sd_event_add_time(loop, &job->timer, CLOCK_MONOTONIC, USEC_INFINITY,
				      TIMER_ACCURACY_USEC, on_timer, job);
	if (r >= 0)
		r = sd_event_source_set_priority(job->timer, SD_EVENT_PRIORITY_IMPORTANT);
	if (r < 0)
		return r;

	r = job_cgroup_watch(job->cgroup, loop, on_cgroup_change, job);
	if (r < 0)
		log_job(job, LOG_WARNING, r, "Cannot watch its cgroup, and will poll it");
	return 0;
}

static void change_limits(Job *job, const Limits *limits)
{
	if (limits->max_runtime_usec > job->saved.limits.max_runtime_usec)
		job->saved.warned = false;
	job->saved.limits = *limits;
	publish(job);
	job_review(job);
}

void job_follow_policy(Job *job)
{
	const Group *group = policy_find(job->context->policy, job->record.group);

	if (!group || lifecycle_is_ending(&job->record))
		return;

	Limits allowed = limits_for(group, job->saved.requested_runtime_usec);
	Limits loosest = limits_loosest(&job->saved.limits, &allowed);
	change_limits(job, &loosest);
}

static int refuse_ending_job(const Job *job, Error *error)
{
	return fail(error, -EALREADY, "Job %" PRIu64 " is already %s.", job->record.id,
		    job_state_names[job->record.state]);
}

int job_extend(Job *job, uint64_t usec, Error *error)
{
	Limits limits = job->saved.limits;

	job_review(job);
	if (lifecycle_is_ending(&job->record))
		return refuse_ending_job(job, error);

	limits.max_runtime_usec = usec_add(limits.max_runtime_usec, usec);
	if (limits.max_runtime_usec > DURATION_MAX_USEC)
		limits.max_runtime_usec = USEC_INFINITY;
	log_job(job, LOG_NOTICE, 0, "The admin raised its runtime limit from %s to %s",
		duration_format(job->saved.limits.max_runtime_usec).text,
		duration_format(limits.max_runtime_usec).text);
	change_limits(job, &limits);
	return 0;
}

int job_kill(Job *job, Error *error)
{
	if (lifecycle_is_ending(&job->record))
		return refuse_ending_job(job, error);

	lifecycle_stop(&job->record, &job->saved, END_KILLED, now_usec(CLOCK_MONOTONIC));
	TEXT_COPY(job->record.reason, "Stopped by the admin of the node.");
	job_review(job);
	publish(job);
	log_job(job, LOG_NOTICE, 0, "%s", job->record.reason);
	return 0;
}
