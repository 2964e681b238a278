#include "policy/rank/release.h"

#include <math.h>
#include <string.h>

/* A job that has run this long is unlikely to end soon, and another claim may be the quicker. */
#define PATIENCE_SECONDS 1200

/* Targets are not whole slots. A holder may fall a quarter of a slot below its own, so that 3.99
 * spare cores do not count as three. */
#define LEAST_PART_TO_SPARE 0.75
#define ROUNDING 1e-6

static bool can_spare(const Claim *claim)
{
	const Party *holder = claim->holder;

	return holder->held_cores - holder->target_cores >= LEAST_PART_TO_SPARE * claim->cpus;
}

static bool is_short(const Party *party)
{
	return !party->nice && party->target_cores - party->held_cores > ROUNDING;
}

static bool stands(const Claim *claim)
{
	return claim->ordered && claim->job_seconds < PATIENCE_SECONDS;
}

/* Orders stand, or a job might end just as its order moves to another. Young jobs go first, since a
 * claim that has just begun one is probably running short ones. */
static int compare_claims(const void *left, const void *right)
{
	const Claim *a = *(Claim *const *)left, *b = *(Claim *const *)right;

	if (stands(a) != stands(b))
		return stands(a) ? -1 : 1;
	if (a->holder->rank != b->holder->rank)
		return a->holder->rank > b->holder->rank ? -1 : 1;
	if (a->job_seconds != b->job_seconds)
		return a->job_seconds < b->job_seconds ? -1 : 1;
	return strcmp(a->slot, b->slot);
}

static int compare_wants(const void *left, const void *right)
{
	const Want *a = left, *b = right;

	if (a->waiter->rank != b->waiter->rank)
		return a->waiter->rank < b->waiter->rank ? -1 : 1;
	return (a->jobs < b->jobs) - (a->jobs > b->jobs);
}

static void serve_want(const Want *want, Claim *const *candidates, size_t count, FitTest fits,
		       void *context)
{
	Party *waiter = want->waiter;
	double wanted = want->cpus * want->jobs;

	for (size_t i = 0; i < count && wanted > 0 && is_short(waiter); i++) {
		Claim *claim = candidates[i];

		if (claim->release || claim->holder->rank < waiter->rank || !can_spare(claim))
			continue;

		Fit fit = fits(context, want, claim, candidates, count);
		if (fit == FIT_NONE)
			return;
		if (fit == FIT_YES) {
			double gained = fmax(claim->cpus, want->cpus);

			claim->release = true;
			claim->holder->held_cores -= claim->cpus;
			waiter->held_cores += gained;
			wanted -= gained;
		}
	}
}

void release_choose(Claim *claims, size_t claim_count, Want *wants, size_t want_count, FitTest fits,
		    void *context)
{
	AUTO_FREE Claim **candidates = NEW(Claim *, claim_count);
	size_t count = 0;

	for (Claim *claim = claims; claim < claims + claim_count; claim++)
		if (can_spare(claim) && !group_is_observed(claim->holder->group))
			candidates[count++] = claim;
	if (count == 0 || want_count == 0)
		return;

	qsort(candidates, count, sizeof(Claim *), compare_claims);
	qsort(wants, want_count, sizeof(Want), compare_wants);
	for (size_t i = 0; i < want_count; i++)
		serve_want(&wants[i], candidates, count, fits, context);
}
