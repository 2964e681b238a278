#include "policy/share.h"

#include <math.h>
#include <stdbool.h>

#include "common/memory.h"

/* One entry of the tree during the round for one class of demand. */
typedef struct Claim {
	size_t parent;
	bool has_quota;
	double weight;      /* 1 without quota */
	double weight_left; /* of this claim and those served after it from the same pot */
	double want;
	double given;
} Claim;

static bool same_pot(const Claim *a, const Claim *b)
{
	return a->parent == b->parent && a->has_quota == b->has_quota;
}

/* Parents before children; among siblings those with quota first, the soonest sated first. */
static int compare_claims(const void *left, const void *right)
{
	const Claim *a = *(Claim *const *)left, *b = *(Claim *const *)right;

	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	if (a->has_quota != b->has_quota)
		return a->has_quota ? -1 : 1;

	double a_level = a->want / a->weight, b_level = b->want / b->weight;
	return (a_level > b_level) - (a_level < b_level);
}

static void gather_claims(const Share *tree, Claim *claims, size_t count, DemandClass class)
{
	for (size_t i = 0; i < count; i++)
		claims[i] = (Claim){
			.parent = tree[i].parent,
			.has_quota = tree[i].weight > 0,
			.weight = tree[i].weight > 0 ? tree[i].weight : 1,
			.want = tree[i].demand[class],
		};

	for (size_t i = count; i-- > 0;) {
		claims[i].want = fmin(claims[i].want, fmax(tree[i].cap - tree[i].grant, 0));
		if (i > 0)
			claims[tree[i].parent].want += claims[i].want;
	}
}

/* In this order each claim can take its part of what is left, up to its want, in a single pass:
 * whatever it declines raises the part of all who follow. */
static void serve_claims(Claim *claims, size_t count)
{
	AUTO_FREE Claim **queue = NEW(Claim *, count);
	size_t length = 0;
	double left = 0;

	for (size_t i = 1; i < count; i++)
		if (claims[i].want > 0)
			queue[length++] = &claims[i];
	qsort(queue, length, sizeof(Claim *), compare_claims);

	for (size_t i = length; i-- > 0;) {
		queue[i]->weight_left = queue[i]->weight;
		if (i + 1 < length && same_pot(queue[i], queue[i + 1]))
			queue[i]->weight_left += queue[i + 1]->weight_left;
	}
	for (size_t i = 0; i < length; i++) {
		Claim *claim = queue[i];
		if (i == 0 || claim->parent != queue[i - 1]->parent)
			left = claims[claim->parent].given;
		claim->given = fmin(claim->want, left * (claim->weight / claim->weight_left));
		left -= claim->given;
	}
}

void shares_divide(Share *tree, size_t count, double cores)
{
	AUTO_FREE Claim *claims = NEW(Claim, count);

	for (size_t i = 0; i < count; i++)
		tree[i].grant = 0;

	for (DemandClass class = 0; class < DEMAND_CLASS_COUNT; class ++) {
		gather_claims(tree, claims, count, class);
		claims[0].given = fmin(claims[0].want, cores - tree[0].grant);
		serve_claims(claims, count);
		for (size_t i = 0; i < count; i++)
			tree[i].grant += claims[i].given;
	}
}
