/* Decides what happens to a job, from its admission to its end. It reads no clock and no file.
 *
 * A job is running or suspended. It becomes stopping at a limit, on the admin's order, or when its
 * first process ends. A stopping command is killed. A scheduler's job is frozen instead, so that
 * the scheduler can hold it. A job in any state is finished when no process of it is left. */
#pragma once

#include "policy/job/date_steps.h"
#include "policy/job/kind.h"
#include "policy/job/saved_state.h"

/* A task that waits on a dead file server cannot be killed. Its job finishes without it. */
#define GIVE_UP_AFTER_USEC USEC_PER_MINUTE

/* What is known of a job at one moment. Times are monotonic. */
typedef struct JobFacts {
	uint64_t now;
	DateSteps date_steps;
	bool paused; /* The admin has paused enforcement on the node. */

	JobActivity activity;
	bool leader_running;       /* The leader is the job's first process. */
	uint64_t changed_usec;     /* when the job ended or was suspended, if that has happened */
	uint64_t payload_age_usec; /* how long the payload has been seen to run without a break */
	uint64_t cpu_usec;         /* needed only for a job with a CPU limit */
	uint64_t resumed_usec;     /* when a suspended job was seen to run again, or 0 */
	uint64_t killed_usec;      /* when the job was first killed, or 0 */

	EndReason stopped_at; /* the limit at which BPF or the keeper stopped it, or END_NONE */
	bool resists_stop;    /* It has kept computing since BPF stopped it. */
} JobFacts;

typedef struct JobActions {
	bool warn, freeze_payload, freeze_helpers, kill;
	bool save;               /* The record or the saved state has changed. */
	uint64_t review_at_usec; /* when to take the next step, if no fact changes before */

	/* These say what has happened in this step, for the log and for the job's owner. */
	bool resumed, suspended, stopped, finished;
	bool observed;     /* The job passed a limit, and runs on because that is not enforced. */
	bool overdue;      /* It is killed because it has been stopping for too long. */
	Progress progress; /* the job's usage when it was stopped or observed */
} JobActions;

/* Moves the job to its next state, and returns what the caller must do. */
JobActions lifecycle_step(Record *record, SavedState *saved, const JobFacts *facts);

/* Makes the job stopping, as on the admin's order. The next step freezes or kills it. */
void lifecycle_stop(Record *record, SavedState *saved, EndReason cause, uint64_t now);

static inline bool lifecycle_is_ending(const Record *record)
{
	return record->state == JOB_STOPPING || record->state == JOB_FINISHED;
}

/* Returns how long to wait before the payload may be frozen, or 0 if that is safe now. */
uint64_t freeze_delay_usec(bool has_starter, uint64_t payload_age_usec, bool resists_stop);
