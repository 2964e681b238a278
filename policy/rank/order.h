/* Finds the order in which the negotiator should serve the groups now. */
#pragma once

#include "policy/rank/rank.h"

/* The cores of a group's own jobs, without its subgroups. */
typedef struct Holding {
	double held_cores;
	double target_cores;
} Holding;

/* The negotiator limits a subgroup only by the subgroup's own quota. An idle subgroup could take
 * its part while a sibling still holds those cores, and their parent would pass its quota.
 * Therefore the groups are served in three tiers, and by rank within each tier:
 *
 *   1. groups that are below their target, and whose ancestors are too;
 *   2. groups that have reached their target, or whose ancestor has;
 *   3. groups that are a whole core above their target, or whose ancestor is.
 *
 * Returns each group's place, from 1. All three arrays go by Group.index. The caller frees it. */
size_t *order_groups(const Policy *policy, const GroupStanding *standings, const Holding *holdings);
