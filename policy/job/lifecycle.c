#include "policy/job/lifecycle.h"

#include <sys/param.h>

#define FREEZE_SAFE_AFTER_USEC USEC_PER_SEC

typedef struct Step {
	Record *record;
	SavedState *saved;
	const JobFacts *facts;
	JobActions actions;
} Step;

/* A starter blocks until its child has reached exec, so freezing that child would hang both. A
 * payload has reached exec if it has run for a while, or if it wakes itself from SIGSTOP. Its CPU
 * time proves nothing: that includes the earlier runs of a job that checkpoints and restarts. */
uint64_t freeze_delay_usec(bool has_starter, uint64_t payload_age_usec, bool resists_stop)
{
	return has_starter && !resists_stop ? usec_sub(FREEZE_SAFE_AFTER_USEC, payload_age_usec)
					    : 0;
}

void lifecycle_stop(Record *record, SavedState *saved, EndReason cause, uint64_t now)
{
	record->state = JOB_STOPPING;
	record->end_reason = cause;
	saved->stopping_since_usec = now;
	job_clock_set_suspended(&saved->clock, false, now);
}

static void stop(Step *step, EndReason cause)
{
	lifecycle_stop(step->record, step->saved, cause, step->facts->now);
	step->actions.stopped = step->actions.save = true;
}

static EndReason first_reason(EndReason preferred, EndReason otherwise)
{
	return preferred != END_NONE ? preferred : otherwise;
}

static void finish(Step *step)
{
	Record *record = step->record;

	record->state = JOB_FINISHED;
	record->end_reason =
		first_reason(record->end_reason, first_reason(step->facts->stopped_at, END_EXITED));
	step->actions.finished = step->actions.save = true;
}

/* A job may have been resumed and suspended again since the last step. */
static void follow_suspension(Step *step)
{
	const JobFacts *facts = step->facts;
	JobClock *clock = &step->saved->clock;
	JobState *state = &step->record->state;

	if (*state == JOB_SUSPENDED && (facts->resumed_usec > 0 || !facts->activity.suspended)) {
		*state = JOB_RUNNING;
		job_clock_set_suspended(clock, false,
					facts->resumed_usec > 0 ? facts->resumed_usec : facts->now);
		step->actions.resumed = step->actions.save = true;
	}
	if (*state == JOB_RUNNING && facts->activity.suspended) {
		*state = JOB_SUSPENDED;
		job_clock_set_suspended(clock, true, MAX(facts->changed_usec, facts->resumed_usec));
		step->actions.suspended = step->actions.save = true;
	}
}

static void check_limits(Step *step)
{
	const JobFacts *facts = step->facts;
	JobActions *actions = &step->actions;
	SavedState *saved = step->saved;
	bool enforced = limits_are_enforced(&saved->limits, facts->paused);

	actions->progress = (Progress){
		.runtime_usec = job_clock_runtime_usec(&saved->clock, facts->now),
		.cpu_usec = facts->cpu_usec,
		.cores = step->record->node_cores,
		.transferring = facts->activity.payload_done,
		.helpers_running = facts->activity.helpers_running,
		.warned = saved->warned || !enforced,
	};
	LimitCheck check = limits_check(&saved->limits, &actions->progress);
	EndReason exceeded = first_reason(facts->stopped_at, check.exceeded);

	/* Tasks that BPF has stopped stay stopped, even if enforcement was lifted since. */
	if (exceeded != END_NONE && (enforced || facts->stopped_at != END_NONE)) {
		stop(step, exceeded);
	} else if (exceeded != END_NONE && step->record->observed == END_NONE) {
		step->record->observed = exceeded;
		actions->observed = actions->save = true;
	} else if (check.warn) {
		saved->warned = actions->warn = actions->save = true;
	}
	if (step->record->state == JOB_RUNNING)
		actions->review_at_usec = usec_add(facts->now, check.recheck_usec);
}

/* HTCondor reports a job that dies before its hold as completed. So the job is only frozen, for as
 * long as the hold can still come. */
static void continue_stopping(Step *step)
{
	const JobKind *kind = job_kind_of(step->record);
	const JobFacts *facts = step->facts;
	JobActions *actions = &step->actions;
	uint64_t kill_at =
		date_steps_kill_time(&facts->date_steps, step->saved->stopping_since_usec);

	if (!kind->has_scheduler || !facts->leader_running || facts->now >= kill_at) {
		actions->kill = true;
		actions->overdue = facts->now >= kill_at && facts->killed_usec == 0;
		actions->review_at_usec =
			(facts->killed_usec > 0 ? facts->killed_usec : facts->now) +
			GIVE_UP_AFTER_USEC;
		return;
	}

	uint64_t delay =
		freeze_delay_usec(kind->has_starter, facts->payload_age_usec, facts->resists_stop);
	actions->freeze_payload = facts->activity.payload_running && delay == 0;
	actions->freeze_helpers = facts->activity.helpers_running;
	actions->review_at_usec = facts->activity.payload_running && delay > 0
					  ? MIN(kill_at, facts->now + delay)
					  : kill_at;
}

JobActions lifecycle_step(Record *record, SavedState *saved, const JobFacts *facts)
{
	Step step = { record, saved, facts, { .review_at_usec = USEC_INFINITY } };

	if (record->state == JOB_FINISHED)
		return step.actions;

	if (!facts->activity.populated ||
	    (facts->killed_usec > 0 && facts->now >= facts->killed_usec + GIVE_UP_AFTER_USEC)) {
		finish(&step);
	} else if (record->state != JOB_STOPPING && !facts->leader_running) {
		/* What the first process has left behind dies with it. */
		stop(&step, first_reason(facts->stopped_at, END_EXITED));
	} else if (record->state != JOB_STOPPING) {
		follow_suspension(&step);
		check_limits(&step);
	}
	if (record->state == JOB_STOPPING)
		continue_stopping(&step);
	return step.actions;
}
