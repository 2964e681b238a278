/* The order in which a negotiator should serve the groups now. */
#pragma once

#include "policy/rank/rank.h"

/* Of a group's own jobs. */
typedef struct Holding {
	double held_cores;
	double target_cores;
} Holding;

/* The negotiator bounds each subgroup by its own allotment only. An idle subgroup could take its
 * part while a sibling still holds that, and so raise the parent's total. Therefore groups go by
 * rank, but after the others if they or an ancestor have their target, and last if a core more.
 *
 * Both arrays, and the places from 1 up that it returns, go by Group.index. The caller frees them.
 */
size_t *order_groups(const Policy *policy, const GroupStanding *standings, const Holding *holdings);
