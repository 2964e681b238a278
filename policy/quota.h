/* What Quota= and Contribution= come to, as parts of the whole pool. */
#pragma once

#include "policy/policy.h"

/* What the children of one group ask of it. */
typedef struct QuotaSums {
	double fixed_cores;
	double fractions;
	double contributions;
} QuotaSums;

QuotaSums quota_sum_children(const Group *parent);

/* Sets every group's pool_share and own_share. `pool_cores` matters only to quotas in cores. */
void quota_compute_shares(Policy *policy, double pool_cores);
