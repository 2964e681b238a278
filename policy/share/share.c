#include "policy/share/share.h"

#include <sys/param.h>

#include "common/memory.h"

/* Siblings with a quota are served first. The others get what is left of the parent's cores. */
typedef enum Tier {
	TIER_WITH_QUOTA,
	TIER_WITHOUT_QUOTA,
	TIER_COUNT,
} Tier;

/* One entry of the tree during the round for one class of demand. */
typedef struct Entry Entry;
struct Entry {
	double weight; /* 1 without quota */
	double wanted;
	double given;
	Entry *children[TIER_COUNT]; /* lists of the children that want cores */
	Entry *next;
};

static void sum_demand(const Share *tree, Entry *entries, size_t count, DemandClass class)
{
	for (size_t i = 0; i < count; i++)
		entries[i] = (Entry){ .weight = tree[i].weight > 0 ? tree[i].weight : 1,
				      .wanted = tree[i].demand[class] };

	for (size_t i = count; i-- > 0;) {
		Entry *entry = &entries[i], *parent = &entries[tree[i].parent];
		Entry **list = &parent->children[tree[i].weight > 0 ? TIER_WITH_QUOTA
								    : TIER_WITHOUT_QUOTA];

		entry->wanted = MIN(entry->wanted, MAX(tree[i].cap - tree[i].grant, 0));
		if (i > 0 && entry->wanted > 0) {
			parent->wanted += entry->wanted;
			entry->next = *list;
			*list = entry;
		}
	}
}

/* Offers each sibling its part by weight. Siblings that want no more than that leave the list, and
 * the next pass divides the rest among the others. This is Newton's method for the fair level. It
 * needs only a few passes, which cost less than sorting. Returns the cores that nobody wants. */
static double divide_among(Entry *list, double cores)
{
	while (list) {
		double weight = 0, taken = 0;

		for (const Entry *entry = list; entry; entry = entry->next)
			weight += entry->weight;
		for (Entry **link = &list, *entry; (entry = *link);) {
			entry->given = MIN(entry->wanted, cores * (entry->weight / weight));
			if (entry->given < entry->wanted) {
				link = &entry->next;
			} else {
				taken += entry->wanted;
				*link = entry->next;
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
	AUTO_FREE Entry *entries = NEW(Entry, count);

	for (size_t i = 0; i < count; i++)
		tree[i].grant = 0;

	for (DemandClass class = 0; class < DEMAND_CLASS_COUNT; class ++) {
		sum_demand(tree, entries, count, class);
		entries[0].given = MIN(entries[0].wanted, cores - tree[0].grant);
		for (size_t i = 0; i < count && entries[0].wanted > 0; i++) {
			const Entry *entry = &entries[i];

			divide_among(entry->children[TIER_WITHOUT_QUOTA],
				     divide_among(entry->children[TIER_WITH_QUOTA], entry->given));
			tree[i].grant += entry->given;
		}
	}
}
