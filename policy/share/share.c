#include "policy/share/share.h"

#include <sys/param.h>

#include "common/memory.h"

/* Siblings with quota are served from their parent's cores, and the others from what those leave.
 */
typedef enum Pot {
	POT_WITH_QUOTA,
	POT_WITHOUT,
	POT_COUNT,
} Pot;

/* One entry of the tree during the round for one class of demand. */
typedef struct Claim Claim;
struct Claim {
	double weight; /* 1 without quota */
	double want;
	double given;
	Claim *pots[POT_COUNT]; /* its children that want something */
	Claim *next;
};

static void gather_claims(const Share *tree, Claim *claims, size_t count, DemandClass class)
{
	for (size_t i = 0; i < count; i++)
		claims[i] = (Claim){ .weight = tree[i].weight > 0 ? tree[i].weight : 1,
				     .want = tree[i].demand[class] };

	for (size_t i = count; i-- > 0;) {
		Claim *claim = &claims[i], *parent = &claims[tree[i].parent];
		Claim **pot = &parent->pots[tree[i].weight > 0 ? POT_WITH_QUOTA : POT_WITHOUT];

		claim->want = MIN(claim->want, MAX(tree[i].cap - tree[i].grant, 0));
		if (i > 0 && claim->want > 0) {
			parent->want += claim->want;
			claim->next = *pot;
			*pot = claim;
		}
	}
}

/* Offers each claim its part. Those that want no more leave, and what they decline raises the
 * others' parts in the next pass. This is Newton's method for the level, so a few passes do, and
 * they cost less than to sort the claims. Returns what nobody wanted. */
static double serve_pot(Claim *pot, double cores)
{
	while (pot) {
		double weight = 0, taken = 0;

		for (const Claim *claim = pot; claim; claim = claim->next)
			weight += claim->weight;
		for (Claim **link = &pot, *claim; (claim = *link);) {
			claim->given = MIN(claim->want, cores * (claim->weight / weight));
			if (claim->given < claim->want) {
				link = &claim->next;
			} else {
				taken += claim->want;
				*link = claim->next;
			}
		}
		if (taken <= 0)
			return 0;
		cores = MAX(cores - taken, 0);
	}
	return cores;
}

void shares_divide(Share *tree, size_t count, double cores)
{
	AUTO_FREE Claim *claims = NEW(Claim, count);

	for (size_t i = 0; i < count; i++)
		tree[i].grant = 0;

	for (DemandClass class = 0; class < DEMAND_CLASS_COUNT; class ++) {
		gather_claims(tree, claims, count, class);
		claims[0].given = MIN(claims[0].want, cores - tree[0].grant);
		for (size_t i = 0; i < count && claims[0].want > 0; i++) {
			const Claim *claim = &claims[i];

			serve_pot(claim->pots[POT_WITHOUT],
				  serve_pot(claim->pots[POT_WITH_QUOTA], claim->given));
			tree[i].grant += claim->given;
		}
	}
}
