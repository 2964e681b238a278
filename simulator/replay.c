#include "simulator/replay.h"

#include <math.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "policy/rank/rank.h"
#include "simulator/heap.h"

/* HTCondor never lets a user's real priority fall below this many cores. */
#define PRIORITY_MIN 0.5

/* The cores in use now, and the decayed core-seconds used so far. */
typedef struct UsageCounter {
	uint64_t cores;
	uint64_t updated_seconds;
	double core_seconds;
} UsageCounter;

typedef struct UserQueue {
	UsageCounter usage;
	size_t next_job; /* the next to start; it may not have been submitted yet */
	SLIST_ENTRY(UserQueue) link;
} UserQueue;

typedef struct GroupQueue {
	UsageCounter usage; /* of its own jobs */
	uint64_t cap;
	SLIST_HEAD(, UserQueue) waiting;
} GroupQueue;

typedef struct Replay {
	const Workload *workload;
	const Policy *policy;
	Model model;
	uint64_t half_life_usec;
	Outcome *outcome;

	uint64_t now;
	size_t submitted;
	size_t finished;
	Heap running;     /* jobs, by the time at which they end */
	Heap group_order; /* the groups still to be served in this round */
	Heap user_order;  /* the users still to be served in this group */

	UserQueue *users; /* by submitter; the other arrays are by Group.index */
	GroupQueue *groups;
	uint64_t *held; /* cores in use, including those of subgroups */
	PoolGrant *grants;
	Allocation *allocations;
} Replay;

static double usage_update(const Replay *replay, UsageCounter *usage, uint64_t now)
{
	uint64_t seconds = now - usage->updated_seconds;
	uint64_t usec = MIN(seconds, DURATION_MAX_USEC / USEC_PER_SEC) * USEC_PER_SEC;

	if (seconds > 0)
		usage->core_seconds = usage->core_seconds * decay(usec, replay->half_life_usec) +
				      (double)usage->cores * (double)seconds *
					      decay_spread(0, usec, replay->half_life_usec);
	usage->updated_seconds = now;
	return usage->core_seconds;
}

/* `change` is the job's cores when it starts, and minus its cores when it ends. */
static void change_cores(Replay *replay, size_t job, int64_t change, uint64_t when)
{
	const Group *group = workload_job_group(replay->workload, job);
	UsageCounter *counters[] = { &replay->users[replay->workload->jobs[job].submitter].usage,
				     &replay->groups[group->index].usage };

	for (size_t i = 0; i < COUNT_OF(counters); i++) {
		usage_update(replay, counters[i], when);
		counters[i]->cores += (uint64_t)change;
	}
	for (; group; group = group->parent)
		replay->held[group->index] += (uint64_t)change;
}

static uint64_t end_of(const Replay *replay, size_t job)
{
	return replay->outcome->start_seconds[job] + replay->workload->jobs[job].run_seconds;
}

static void finish_jobs(Replay *replay)
{
	while (replay->running.count > 0 &&
	       end_of(replay, replay->running.entries[0].item) <= replay->now) {
		size_t job = heap_pop(&replay->running);
		uint64_t cores = replay->workload->jobs[job].cores;

		change_cores(replay, job, -(int64_t)cores, end_of(replay, job));
		replay->grants[workload_job_group(replay->workload, job)->index].own_demand -=
			(double)cores;
		replay->finished++;
	}
}

static void submit_jobs(Replay *replay)
{
	const Workload *workload = replay->workload;

	for (; replay->submitted < workload->job_count; replay->submitted++) {
		const Submission *job = &workload->jobs[replay->submitted];
		size_t group = workload_job_group(workload, replay->submitted)->index;
		UserQueue *user = &replay->users[job->submitter];

		if (job->submit_seconds > replay->now)
			break;
		replay->grants[group].own_demand += (double)job->cores;
		if (user->next_job == replay->submitted)
			SLIST_INSERT_HEAD(&replay->groups[group].waiting, user, link);
	}
}

/* Returns how many more cores the caps of the group and its ancestors allow. The root's cap is the
 * size of the pool. */
static uint64_t cores_available(const Replay *replay, const Group *group)
{
	uint64_t available = UINT64_MAX;

	for (; group; group = group->parent)
		available = MIN(available,
				replay->groups[group->index].cap - replay->held[group->index]);
	return available;
}

static void start_next_job(Replay *replay, UserQueue *user)
{
	size_t job = user->next_job;

	replay->outcome->start_seconds[job] = replay->now;
	heap_push(&replay->running, (double)end_of(replay, job), job);
	change_cores(replay, job, (int64_t)replay->workload->jobs[job].cores, replay->now);
	user->next_job = replay->workload->jobs[job].next_job;
}

/* The negotiator divides a group's cores among its users in inverse proportion to their priorities.
 * Always serving the user with the lowest cores times priority gives the same division. */
static void enqueue_user(Replay *replay, UserQueue *user)
{
	double mean_cores = usage_update(replay, &user->usage, replay->now) * M_LN2 /
			    usec_to_seconds(replay->half_life_usec);

	heap_push(&replay->user_order,
		  (double)(user->usage.cores + 1) * fmax(mean_cores, PRIORITY_MIN),
		  (size_t)(user - replay->users));
}

/* As in HTCondor, a wide job may take a group past `limit` if the group was below it. */
static bool may_grow(const Replay *replay, const Group *group, double limit)
{
	return (double)replay->groups[group->index].usage.cores < limit &&
	       cores_available(replay, group) > 0;
}

static void serve_group(Replay *replay, const Group *group, double limit)
{
	GroupQueue *queue = &replay->groups[group->index];

	if (!may_grow(replay, group, limit))
		return;
	for (UserQueue *user = SLIST_FIRST(&queue->waiting); user; user = SLIST_NEXT(user, link))
		enqueue_user(replay, user);
	SLIST_INIT(&queue->waiting);

	while (replay->user_order.count > 0) {
		UserQueue *user = &replay->users[heap_pop(&replay->user_order)];

		if (!may_grow(replay, group, limit) ||
		    replay->workload->jobs[user->next_job].cores > cores_available(replay, group)) {
			SLIST_INSERT_HEAD(&queue->waiting, user, link);
			continue;
		}
		start_next_job(replay, user);
		if (user->next_job < replay->submitted)
			enqueue_user(replay, user);
	}
}

/* In a round, a group may have its allotment, rounded down, plus `extra` cores. */
static double limit_of(const Replay *replay, size_t group, double extra)
{
	return floor(replay->allocations[group].allotted + CORES_ROUNDING) + extra;
}

static void run_round(Replay *replay, double extra)
{
	Group *const *groups = replay->policy->groups;

	replay->group_order.count = 0;
	for (size_t i = 0; i < replay->policy->group_count; i++)
		if (!SLIST_EMPTY(&replay->groups[i].waiting) &&
		    may_grow(replay, groups[i], limit_of(replay, i, extra)))
			heap_push(&replay->group_order, replay->allocations[i].position, i);

	while (replay->group_order.count > 0 && replay->held[0] < replay->workload->cores) {
		size_t i = heap_pop(&replay->group_order);

		serve_group(replay, groups[i], limit_of(replay, i, extra));
	}
}

static bool could_start_more(const Replay *replay)
{
	return replay->held[0] < replay->workload->cores &&
	       replay->finished + replay->running.count < replay->submitted;
}

static void negotiate(Replay *replay)
{
	/* The second round gives out the cores that rounding left over. The third gives out the
	 * cores that other groups' jobs were too wide to use. */
	static const double extras[] = { 0, 1, INFINITY };

	for (size_t i = 0; i < replay->policy->group_count; i++) {
		UsageCounter *usage = &replay->groups[i].usage;
		double factor = group_setting(replay->policy->groups[i], KEY_CHARGE_FACTOR)->number;

		replay->allocations[i] =
			(Allocation){ .held = (double)usage->cores,
				      .charge = factor * usage_update(replay, usage, replay->now) };
	}
	model_decide(replay->model, replay->workload, replay->grants, replay->allocations);
	for (size_t i = 0; i < COUNT_OF(extras) && could_start_more(replay); i++)
		run_round(replay, extras[i]);
}

/* After a cycle no waiting job can start. So cycles are skipped until a job arrives or ends. */
static uint64_t next_cycle(const Replay *replay)
{
	uint64_t event = UINT64_MAX;

	if (replay->submitted < replay->workload->job_count)
		event = replay->workload->jobs[replay->submitted].submit_seconds;
	if (replay->running.count > 0)
		event = MIN(event, end_of(replay, replay->running.entries[0].item));
	return roundup(MAX(event, replay->now + 1), CYCLE_SECONDS);
}

static Replay replay_begin(const Workload *workload, Model model)
{
	const Policy *policy = &workload->groups.policy;
	Replay replay = {
		.workload = workload,
		.policy = policy,
		.model = model,
		.half_life_usec = policy_half_life_usec(policy),
		.outcome = outcome_new(workload),
		.running.entries = NEW(HeapEntry, workload->job_count),
		.group_order.entries = NEW(HeapEntry, policy->group_count),
		.user_order.entries = NEW(HeapEntry, workload->submitter_count),
		.users = NEW(UserQueue, workload->submitter_count),
		.groups = NEW(GroupQueue, policy->group_count),
		.held = NEW(uint64_t, policy->group_count),
		.grants = NEW(PoolGrant, policy->group_count),
		.allocations = NEW(Allocation, policy->group_count),
	};

	for (size_t i = 0; i < workload->submitter_count; i++)
		replay.users[i].next_job = workload->submitters[i].first_job;
	for (size_t i = 0; i < policy->group_count; i++)
		replay.groups[i].cap = workload_cap(workload, policy->groups[i]);
	return replay;
}

static Outcome *replay_end(Replay *replay)
{
	free(replay->running.entries);
	free(replay->group_order.entries);
	free(replay->user_order.entries);
	free(replay->users);
	free(replay->groups);
	free(replay->held);
	free(replay->grants);
	free(replay->allocations);
	outcome_sum_waits(replay->outcome);
	return replay->outcome;
}

Outcome *replay_run(const Workload *workload, Model model, ProgressHandler *on_progress,
		    void *context)
{
	Replay replay = replay_begin(workload, model);

	while (replay.finished < workload->job_count) {
		submit_jobs(&replay);
		pool_divide(replay.policy, (double)workload->cores, replay.grants);
		if (could_start_more(&replay))
			negotiate(&replay);

		replay.now = next_cycle(&replay);
		outcome_add_span(replay.outcome, replay.now, replay.held, replay.grants);
		finish_jobs(&replay);
		if (on_progress)
			on_progress((double)replay.finished / (double)workload->job_count, context);
	}
	return replay_end(&replay);
}
