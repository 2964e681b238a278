#include "policy/rank/release.h"

#include <math.h>
#include <string.h>

/* A job that has run this long is unlikely to end soon, and another claim may be the quicker. */
#define LONG_JOB_SECONDS 1200

/* Targets are not whole slots. A holder may fall a quarter of a slot below its target, so that
 * 3.99 spare cores do not count as three. */
#define LEAST_PART_TO_SPARE 0.75
#define ROUNDING 1e-6

static bool can_spare(const Claim *claim)
{
	const Consumer *holder = claim->holder;

	return holder->held_cores - holder->target_cores >= LEAST_PART_TO_SPARE * claim->cpus;
}

static bool is_short(const Consumer *consumer)
{
	return !consumer->nice && consumer->target_cores - consumer->held_cores > ROUNDING;
}

static bool order_is_kept(const Claim *claim)
{
	return claim->ordered && claim->job_seconds < LONG_JOB_SECONDS;
}

/* Claims that were ordered before come first, or a job might end just as the order moves to another
 * claim. Then come claims whose jobs began last, since they probably run short jobs. */
static int compare_claims(const void *left, const void *right)
{
	const Claim *a = *(Claim *const *)left, *b = *(Claim *const *)right;

	if (order_is_kept(a) != order_is_kept(b))
		return order_is_kept(a) ? -1 : 1;
	if (a->holder->rank != b->holder->rank)
		return a->holder->rank > b->holder->rank ? -1 : 1;
	if (a->job_seconds != b->job_seconds)
		return a->job_seconds < b->job_seconds ? -1 : 1;
	return strcmp(a->slot, b->slot);
}

static int compare_idle_jobs(const void *left, const void *right)
{
	const IdleJobs *a = left, *b = right;

	if (a->owner->rank != b->owner->rank)
		return a->owner->rank < b->owner->rank ? -1 : 1;
	return (a->count < b->count) - (a->count > b->count);
}

static void release_for(const IdleJobs *idle, Claim *const *candidates, size_t count, FitTest fits,
			void *context)
{
	Consumer *waiter = idle->owner;
	double wanted = idle->cpus * idle->count;

	for (size_t i = 0; i < count && wanted > 0 && is_short(waiter); i++) {
		Claim *claim = candidates[i];

		if (claim->release || claim->holder->rank < waiter->rank || !can_spare(claim))
			continue;

		Fit fit = fits(context, idle, claim, candidates, count);
		if (fit == FIT_NONE)
			return;
		if (fit == FIT_YES) {
			double gained = fmax(claim->cpus, idle->cpus);

			claim->release = true;
			claim->holder->held_cores -= claim->cpus;
			waiter->held_cores += gained;
			wanted -= gained;
		}
	}
}

void release_choose(Claim *claims, size_t claim_count, IdleJobs *idle_jobs, size_t idle_count,
		    FitTest fits, void *context)
{
	AUTO_FREE Claim **candidates = NEW(Claim *, claim_count);
	size_t count = 0;

	for (Claim *claim = claims; claim < claims + claim_count; claim++)
		if (can_spare(claim) && !group_is_observed(claim->holder->group))
			candidates[count++] = claim;
	if (count == 0 || idle_count == 0)
		return;

	qsort(candidates, count, sizeof(Claim *), compare_claims);
	qsort(idle_jobs, idle_count, sizeof(IdleJobs), compare_idle_jobs);
	for (size_t i = 0; i < idle_count; i++)
		release_for(&idle_jobs[i], candidates, count, fits, context);
}
