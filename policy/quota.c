#include "policy/quota.h"

#include <math.h>

/* 1 - (0.1 + 0.2 + 0.7) is not exactly 0. That error must not become a share for the parent. */
#define ROUNDING 1e-12

QuotaSums quota_sum_children(const Group *parent)
{
	QuotaSums sums = { 0 };

	for (const Group *child = parent->first_child; child; child = child->next_sibling) {
		const Setting *quota = &child->settings[KEY_QUOTA];
		if (quota->is_in_cores)
			sums.fixed_cores += quota->number;
		else
			sums.fractions += quota->number;
		sums.contributions += child->settings[KEY_CONTRIBUTION].number;
	}
	return sums;
}

/* This follows HTCondor with oversubscription off. Quotas in cores come first, and shrink to fit.
 * Fractions divide what is left. */
static void divide_among_children(Group *parent, double pool_cores)
{
	QuotaSums sums = quota_sum_children(parent);
	double fixed =
		sums.fixed_cores > 0 ? fmin(sums.fixed_cores / pool_cores, parent->pool_share) : 0;
	double left = parent->pool_share - fixed;

	parent->own_share = parent->pool_share;
	for (Group *child = parent->first_child; child; child = child->next_sibling) {
		const Setting *quota = &child->settings[KEY_QUOTA];

		if (sums.contributions > 0)
			child->pool_share = left * child->settings[KEY_CONTRIBUTION].number /
					    sums.contributions;
		else if (!quota->is_in_cores)
			child->pool_share = left * quota->number / fmax(sums.fractions, 1);
		else
			child->pool_share =
				quota->number > 0 ? fixed * quota->number / sums.fixed_cores : 0;
		parent->own_share -= child->pool_share;
	}
	if (parent->own_share < ROUNDING * parent->pool_share)
		parent->own_share = 0;
}

void quota_compute_shares(Policy *policy, double pool_cores)
{
	policy->groups[0]->pool_share = 1;
	for (size_t i = 0; i < policy->group_count; i++)
		divide_among_children(policy->groups[i], pool_cores);
}
