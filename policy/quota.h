/* Turns Quota= and Contribution= into each group's share of the whole pool. */
#pragma once

#include "policy/policy.h"

/* The sums over the children of one group. */
typedef struct QuotaSums {
	double fixed_cores;
	double fractions;
	double contributions;
} QuotaSums;

QuotaSums quota_sum_children(const Group *parent);

/* Sets every group's pool_share and own_share. `pool_cores` matters only to quotas in cores. */
void quota_compute_shares(Policy *policy, double pool_cores);
