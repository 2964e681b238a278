#include "agent/review.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "agent/api.h"
#include "agent/ledger.h"
#include "agent/measure.h"
#include "agent/tree.h"
#include "common/text.h"
#include "policy/job/reason.h"

/* A task that waits on a dead file server cannot be killed. Its job is closed without it. */
#define GIVE_UP_AFTER_USEC USEC_PER_MINUTE

/* The starter blocks until its child has reached exec. Freezing that child would hang both. */
#define FREEZE_SAFE_AFTER_USEC USEC_PER_SEC

/* For a job whose cgroup cannot be watched. */
#define POLL_USEC (250 * USEC_PER_MSEC)

static bool is_enforced(const Job *job)
{
	return !job->saved.limits.observe && !job->agent->paused;
}

/* After any change that the next agent, the spool or the scheduler must know of. */
static void publish(Job *job)
{
	job->record.max_runtime_usec = job->saved.limits.max_runtime_usec;

	int r = job_remember(job);
	if (r < 0)
		log_job(job, LOG_ERR, r, "Cannot note its state on its cgroup");
	ledger_save(job->agent->ledger, job);
	if (job_is_scheduled(job))
		api_announce_change(job->agent);
}

static __u64 to_nsec(uint64_t usec)
{
	return usec == USEC_INFINITY ? KERNEL_NO_LIMIT : usec * NSEC_PER_USEC;
}

static KernelLimits kernel_limits_of(const Job *job)
{
	const JobClock *clock = &job->saved.clock;
	const Limits *limits = &job->saved.limits;
	uint64_t deadline =
		usec_add(clock->admitted_usec + clock->suspended_usec, limits->max_runtime_usec);
	KernelLimits entry = {
		.job = job->record.attempt,
		.admitted_ns = to_nsec(clock->admitted_usec),
		.starter = job_cgroup_starter_id(job->cgroup),
		.deadline_ns = KERNEL_NO_LIMIT,
		.cpu_budget_ns = KERNEL_NO_LIMIT,
	};

	if (job->record.state == JOB_STOPPING) {
		entry.deadline_ns = to_nsec(job->saved.stopping_since_usec);
	} else if (is_enforced(job)) {
		entry.deadline_ns = to_nsec(deadline);
		entry.cpu_budget_ns = to_nsec(limits->max_cpu_usec);
		entry.grace_ns = to_nsec(limits->transfer_grace_usec);
		if (!job->payload_began)
			entry.grace_ns = pending_grace(entry.grace_ns);
		if (clock->suspended_since_usec > 0 && deadline != USEC_INFINITY) {
			entry.deadline_ns = 0;
			entry.left_ns = to_nsec(usec_sub(deadline, clock->suspended_since_usec));
		}
	}
	return entry;
}

int job_tell_kernel(Job *job)
{
	KernelLimits entry = kernel_limits_of(job);

	return kernel_set_job(job->agent->kernel, &entry);
}

/* All that a review goes by. */
typedef struct Facts {
	uint64_t now;
	/* When the job ended or was suspended, if it did. That is now, unless no agent was
	 * watching: then the best guess is when the kernel last saw it run. */
	uint64_t changed_usec;
	JobActivity activity;
	KernelUsage usage;
} Facts;

static Facts gather_facts(Job *job)
{
	Facts facts = { .activity = job_cgroup_activity(job->cgroup) };

	facts.usage = kernel_read_job(job->agent->kernel, job->record.attempt);
	facts.changed_usec = facts.now = now_usec(CLOCK_MONOTONIC);
	if (job->adopted) {
		__u64 seen_ns = facts.activity.populated ? facts.usage.last_worked_ns
							 : facts.usage.last_seen_ns;
		facts.changed_usec = MAX(seen_ns / NSEC_PER_USEC,
					 job->saved.clock.admitted_usec + job->record.wall_usec);
		if (facts.usage.overrun == OVERRUN_NONE)
			facts.usage.overrun = job_cgroup_mark(job->cgroup).cause;
	}
	job->adopted = false;

	job->payload_began = facts.activity.payload_running || facts.activity.payload_done;
	if (!facts.activity.payload_running)
		job->payload_since_usec = 0;
	else if (job->payload_since_usec == 0)
		job->payload_since_usec = facts.now;
	return facts;
}

/* The limit at which the kernel stopped the job, or `otherwise`. */
static EndReason kernel_verdict(const KernelUsage *usage, EndReason otherwise)
{
	if (usage->overrun == OVERRUN_NONE)
		return otherwise;
	return usage->overrun == OVERRUN_CPU ? END_CPU_LIMIT : END_RUNTIME_LIMIT;
}

static void review_in(Job *job, uint64_t now, uint64_t usec)
{
	uint64_t at = usec_add(now, usec);

	if (!job_cgroup_is_watched(job->cgroup))
		at = MIN(at, now_usec(CLOCK_MONOTONIC) + POLL_USEC);
	sd_event_source_set_time(job->timer, at);
	sd_event_source_set_enabled(job->timer, SD_EVENT_ONESHOT);
}

static void finish(Job *job, const Facts *facts)
{
	Record *record = &job->record;

	job_measure_end(job, facts->changed_usec, &facts->usage);
	if (record->end_reason == END_NONE)
		record->end_reason = kernel_verdict(&facts->usage, END_EXITED);
	record->state = JOB_FINISHED;
	job->agent->ended[record->end_reason]++;
	job->agent->spared[record->observed]++;

	log_job(job, LOG_INFO, 0, "Finished (%s) after %s, with %s of CPU time",
		end_reason_names[record->end_reason], duration_format(record->wall_usec).text,
		duration_format(record->cpu_usec).text);
	publish(job);
	tree_rebalance(job->agent);
}

static void begin_stop(Job *job, EndReason cause, const char *reason, uint64_t now)
{
	job->record.state = JOB_STOPPING;
	job->record.end_reason = cause;
	job->saved.stopping_since_usec = now;
	job_clock_set_suspended(&job->saved.clock, false, now);
	TEXT_COPY(job->record.reason, reason);
}

/* Freeze, then wait for the hold: HTCondor reports a job that dies first as completed. */
static void await_hold(Job *job, const Facts *facts, uint64_t kill_at)
{
	uint64_t left = usec_sub(kill_at, facts->now);

	if (facts->activity.payload_running) {
		uint64_t unsafe_for =
			facts->usage.overrun_ns >= RESTLESS_NS
				? 0
				: usec_sub(job->payload_since_usec + FREEZE_SAFE_AFTER_USEC,
					   facts->now);
		int r = unsafe_for > 0 ? 0 : job_cgroup_freeze_payload(job->cgroup);
		if (r < 0)
			log_job(job, LOG_ERR, r, "Cannot freeze it");
		if (unsafe_for > 0)
			left = MIN(left, unsafe_for);
	}
	if (facts->activity.helpers_running) {
		int r = job_cgroup_freeze_helpers(job->cgroup);
		if (r < 0)
			log_job(job, LOG_ERR, r, "Cannot freeze what runs beside its starter");
	}
	review_in(job, facts->now, left);
}

static void carry_on_stopping(Job *job, const Facts *facts)
{
	uint64_t kill_at =
		date_steps_kill_time(&job->agent->date_steps, job->saved.stopping_since_usec);
	bool overdue = facts->now >= kill_at;

	if (job_is_scheduled(job) && job->leader && !overdue) {
		await_hold(job, facts, kill_at);
		return;
	}

	if (overdue && job->killed_usec == 0)
		log_job(job, LOG_WARNING, 0,
			"Still here %s after it was stopped. Killing all of it.",
			duration_format(facts->now - job->saved.stopping_since_usec).text);
	int r = job_cgroup_kill(job->cgroup);
	if (r < 0)
		log_job(job, LOG_ERR, r, "Cannot kill it");
	if (job->killed_usec == 0)
		job->killed_usec = facts->now;
	review_in(job, job->killed_usec, GIVE_UP_AFTER_USEC);
}

static void set_suspended(Job *job, bool suspended, uint64_t since)
{
	job->record.state = suspended ? JOB_SUSPENDED : JOB_RUNNING;
	job_clock_set_suspended(&job->saved.clock, suspended, since);
	log_job(job, LOG_INFO, 0, "%s by the scheduler", suspended ? "Suspended" : "Resumed");
	publish(job);
}

/* When the tick restarted a suspended job's clock, or 0 if it has not. */
static uint64_t kernel_resumption_usec(const Job *job)
{
	KernelLimits limits = kernel_read_limits(job->agent->kernel, job->record.attempt);

	return limits.left_ns > 0 && limits.deadline_ns > 0
		       ? (limits.deadline_ns - limits.left_ns) / NSEC_PER_USEC
		       : 0;
}

static void follow_suspension(Job *job, const Facts *facts)
{
	uint64_t resumed = 0;

	/* The kernel may have seen it run even though it is suspended again by now. */
	if (job->record.state == JOB_SUSPENDED) {
		resumed = kernel_resumption_usec(job);
		if (resumed > 0 || !facts->activity.suspended)
			set_suspended(job, false, resumed > 0 ? resumed : facts->now);
	}
	if (job->record.state == JOB_RUNNING && facts->activity.suspended)
		set_suspended(job, true, MAX(facts->changed_usec, resumed));
}

static void act_on_excess(Job *job, const Facts *facts, const Progress *progress, EndReason cause)
{
	/* Tasks that the kernel has stopped stay so, even if enforcement was lifted since. */
	bool stop = is_enforced(job) || facts->usage.overrun;

	if (!stop && job->record.observed != END_NONE)
		return;

	Stop excess = {
		.cause = cause,
		.user = job->record.user,
		.group = job->record.group,
		.scheduled = job_is_scheduled(job),
		.wish_usec = job->saved.wish_usec,
		.limits = &job->saved.limits,
		.progress = progress,
	};
	AUTO_FREE char *reason = stop_reason(job->agent->policy, &excess);
	if (stop) {
		begin_stop(job, cause, reason, facts->now);
	} else {
		job->record.observed = cause;
		log_job(job, LOG_NOTICE, 0, "Observing only. Would have been: %s", reason);
		publish(job);
	}
}

static void check_limits(Job *job, const Facts *facts)
{
	const Limits *limits = &job->saved.limits;
	Progress progress = {
		.runtime_usec = job_clock_runtime_usec(&job->saved.clock, facts->now),
		.cpu_usec = limits->max_cpu_usec == USEC_INFINITY
				    ? 0
				    : MAX(facts->usage.cpu_ns / NSEC_PER_USEC,
					  job_cgroup_cpu_usec(job->cgroup)),
		.cores = job->record.node_cores,
		.transferring = facts->activity.payload_done,
		.helpers_running = facts->activity.helpers_running,
		.warned = job->saved.warned || !is_enforced(job),
	};
	Verdict verdict = limits_judge(limits, &progress);
	EndReason exceeded = kernel_verdict(&facts->usage, verdict.exceeded);

	if (exceeded != END_NONE) {
		act_on_excess(job, facts, &progress, exceeded);
	} else if (verdict.warn) {
		job_cgroup_warn(job->cgroup, (int)limits->warn_signal);
		job->saved.warned = true;
		log_job(job, LOG_INFO, 0, "Warned with SIG%s",
			sigabbrev_np((int)limits->warn_signal));
		publish(job);
	}
	review_in(job, facts->now,
		  job->record.state == JOB_RUNNING ? verdict.recheck_usec : USEC_INFINITY);

	uint64_t in_force = is_enforced(job)
				    ? limits_runtime_in_force(limits, progress.transferring)
				    : USEC_INFINITY;
	if (job_is_scheduled(job) && in_force != job->runtime_in_force_usec)
		api_announce_change(job->agent);
	job->runtime_in_force_usec = in_force;
}

/* Comes after the freeze or the kill, which it would otherwise delay. */
static void announce_stop(Job *job)
{
	if (job->record.reason[0])
		log_job(job, LOG_NOTICE, 0, "%s", job->record.reason);
	publish(job);
	tree_rebalance(job->agent);
}

void job_review(Job *job)
{
	if (job->record.state == JOB_FINISHED)
		return;

	Facts facts = gather_facts(job);
	job->settled = false;
	bool stuck = job->killed_usec > 0 && facts.now >= job->killed_usec + GIVE_UP_AFTER_USEC;
	if (stuck && facts.activity.populated)
		log_job(job, LOG_ERR, 0,
			"A task in it cannot be killed. Closing its record without it.");
	if (stuck || !facts.activity.populated) {
		finish(job, &facts);
		return;
	}

	bool was_stopping = job->record.state == JOB_STOPPING;
	if (!was_stopping && !job->leader) {
		/* What the first process left behind dies with it. */
		begin_stop(job, kernel_verdict(&facts.usage, END_EXITED), "", facts.now);
	} else if (!was_stopping) {
		follow_suspension(job, &facts);
		check_limits(job, &facts);
	}

	if (job->record.state == JOB_STOPPING)
		carry_on_stopping(job, &facts);
	int r = job_tell_kernel(job);
	if (r < 0)
		log_job(job, LOG_ERR, r, "Cannot give its limits to the kernel");
	job->settled = r >= 0 && job->record.state == JOB_RUNNING &&
		       facts.activity.payload_running && !facts.activity.helpers_running;
	if (job->record.state == JOB_STOPPING && !was_stopping)
		announce_stop(job);
}

void job_look_in(Job *job, bool thoroughly)
{
	if (thoroughly || !job->settled) {
		job_review(job);
		job_measure(job);
	} else {
		job_measure_bill(job);
	}
}

static bool is_past_saving(const Job *job)
{
	return job->record.state == JOB_STOPPING || job->record.state == JOB_FINISHED;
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
	const Group *group = policy_find(job->agent->policy, job->record.group);

	if (!group || is_past_saving(job))
		return;

	Limits allowed = limits_for(group, job->saved.wish_usec);
	Limits loosest = limits_loosest(&job->saved.limits, &allowed);
	change_limits(job, &loosest);
}

static int refuse_if_past_saving(const Job *job, Error *error)
{
	if (is_past_saving(job))
		return fail(error, -EALREADY, "Job %" PRIu64 " is already %s.", job->record.id,
			    job_state_names[job->record.state]);
	return 0;
}

int job_extend(Job *job, uint64_t usec, Error *error)
{
	Limits limits = job->saved.limits;

	job_review(job);
	int r = refuse_if_past_saving(job, error);
	if (r < 0)
		return r;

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
	int r = refuse_if_past_saving(job, error);
	if (r < 0)
		return r;

	begin_stop(job, END_KILLED, "Stopped by the admin of the node.", now_usec(CLOCK_MONOTONIC));
	job_review(job);
	announce_stop(job);
	return 0;
}
