#include "simulator/subset.h"

static Group *add_copy(Subset *subset, const Group *group, Group *parent)
{
	size_t index = subset->policy.group_count++;
	Group *copy = &subset->storage[index];

	*copy = *group;
	copy->index = index;
	copy->parent = parent;
	copy->first_child = copy->next_sibling = NULL;
	subset->policy.groups[index] = copy;
	return copy;
}

static void link_children(Policy *policy)
{
	for (size_t i = policy->group_count; i-- > 1;) {
		Group *group = policy->groups[i];

		group->next_sibling = group->parent->first_child;
		group->parent->first_child = group;
	}
}

Subset subset_of(const Policy *whole, const bool *wanted)
{
	size_t count = whole->group_count;
	AUTO_FREE bool *kept = NEW(bool, count);
	Subset subset = {
		.policy.groups = NEW(Group *, count),
		.storage = NEW(Group, count),
		.nearest = NEW(Group *, count),
		.omitted_share = NEW(double, count),
	};

	for (size_t i = count; i-- > 1;) {
		kept[i] |= wanted[i];
		kept[whole->groups[i]->parent->index] |= kept[i];
	}

	subset.nearest[0] = add_copy(&subset, policy_root(whole), NULL);
	for (size_t i = 1; i < count; i++) {
		const Group *group = whole->groups[i];
		Group *above = subset.nearest[group->parent->index];

		subset.nearest[i] = kept[i] ? add_copy(&subset, group, above) : above;
		if (!kept[i])
			subset.omitted_share[above->index] += group->pool_share;
	}
	link_children(&subset.policy);
	return subset;
}

void subset_clear(Subset *subset)
{
	free(subset->policy.groups);
	free(subset->storage);
	free(subset->nearest);
	free(subset->omitted_share);
}
