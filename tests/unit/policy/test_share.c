#include <math.h>

#include "policy/share/share.h"
#include "tests/unit/support.h"

#define NODES_MAX 40
#define ROUNDS 3000
#define SLACK 1e-6

static Share node(size_t parent, double weight, double demand)
{
	return (Share){ .parent = parent, .weight = weight, .cap = INFINITY, .demand = { demand } };
}

static void unused_quota_goes_to_siblings_before_it_moves_up(void **state)
{
	Share tree[] = { node(0, 1, 0), node(0, 50, 0), node(0, 50, 1000), node(1, 80, 10),
			 node(1, 20, 1000) };

	shares_divide(tree, COUNT_OF(tree), 100);
	assert_near(tree[4].grant, 40);
	assert_near(tree[2].grant, 50);

	tree[4].demand[DEMAND_ORDINARY] = 15;
	shares_divide(tree, COUNT_OF(tree), 100);
	assert_near(tree[2].grant, 75);
}

static void groups_without_quota_split_what_is_left_equally(void **state)
{
	Share tree[] = { node(0, 1, 0), node(0, 0.1, 70), node(0, 0, 5), node(0, 0, 100),
			 node(0, 0, 50) };

	shares_divide(tree, COUNT_OF(tree), 100);
	assert_near(tree[1].grant, 70);
	assert_near(tree[2].grant, 5);
	assert_near(tree[3].grant, 12.5);
	assert_near(tree[4].grant, 12.5);
}

static void nice_demand_gets_what_is_left_under_the_cap(void **state)
{
	Share tree[] = { node(0, 1, 0), node(0, 1, 0), node(1, 1, 4), node(1, 1000, 0) };

	tree[1].cap = 6;
	tree[3].demand[DEMAND_NICE] = 100;
	shares_divide(tree, COUNT_OF(tree), 100);
	assert_near(tree[2].grant, 4);
	assert_near(tree[3].grant, 2);
}

typedef struct Sample {
	Share tree[NODES_MAX + 3];
	bool inner[NODES_MAX + 3];
	size_t count;
	double cores;
} Sample;

static double demand_of(const Share *share)
{
	return share->demand[DEMAND_ORDINARY] + share->demand[DEMAND_NICE];
}

static Sample divided_sample(void)
{
	Sample sample = { .tree = { node(0, 1, 0) },
			  .count = 2 + random_below(NODES_MAX - 1),
			  .cores = 1 + random_up_to(200) };

	for (size_t i = 1; i < sample.count; i++) {
		sample.tree[i] =
			node(random_below(i), random_below(5) == 0 ? 0 : random_up_to(10), 0);
		if (random_below(4) == 0)
			sample.tree[i].cap = random_up_to(50);
		sample.inner[sample.tree[i].parent] = true;
	}
	for (size_t i = 1; i < sample.count; i++)
		if (!sample.inner[i] && random_below(4) > 0)
			sample.tree[i]
				.demand[random_below(4) == 0 ? DEMAND_NICE : DEMAND_ORDINARY] =
				random_up_to(60);

	shares_divide(sample.tree, sample.count, sample.cores);
	return sample;
}

static void grants_never_exceed_demand_a_cap_or_the_parent(void **state)
{
	random_seed(4);
	for (int round = 0; round < ROUNDS; round++) {
		Sample sample = divided_sample();
		double of_children[NODES_MAX] = { 0 };

		for (size_t i = 1; i < sample.count; i++)
			of_children[sample.tree[i].parent] += sample.tree[i].grant;

		assert_true(sample.tree[0].grant <= sample.cores + SLACK);
		for (size_t i = 0; i < sample.count; i++) {
			const Share *share = &sample.tree[i];
			assert_true(share->grant >= 0 && share->grant <= share->cap + SLACK);
			if (sample.inner[i])
				assert_within(of_children[i], share->grant, SLACK);
			else
				assert_true(share->grant <= demand_of(share) + SLACK);
		}
	}
}

static bool is_held_by_a_cap(const Share *tree, size_t index)
{
	for (size_t i = index; i > 0; i = tree[i].parent)
		if (tree[i].grant >= tree[i].cap - SLACK)
			return true;
	return false;
}

static void no_core_idles_while_uncapped_demand_waits(void **state)
{
	random_seed(5);
	for (int round = 0; round < ROUNDS; round++) {
		Sample sample = divided_sample();

		for (size_t i = 1; i < sample.count; i++)
			if (sample.tree[i].grant < demand_of(&sample.tree[i]) - SLACK &&
			    !is_held_by_a_cap(sample.tree, i))
				assert_within(sample.tree[0].grant, sample.cores, SLACK);
	}
}

static void F4_splitting_a_group_never_raises_its_total(void **state)
{
	random_seed(6);
	for (int round = 0; round < ROUNDS; round++) {
		Sample sample = divided_sample();
		size_t leaf = sample.count - 1;
		Share whole = sample.tree[leaf];
		double parts[] = { random_up_to(0.5), random_up_to(0.5), 0 };

		parts[2] = 1 - parts[0] - parts[1];
		for (size_t i = 0; i < COUNT_OF(parts); i++) {
			Share *child = &sample.tree[sample.count++];
			*child = node(leaf, random_up_to(1000),
				      whole.demand[DEMAND_ORDINARY] * parts[i]);
			child->demand[DEMAND_NICE] = whole.demand[DEMAND_NICE] * parts[i];
		}
		memset(sample.tree[leaf].demand, 0, sizeof(whole.demand));
		shares_divide(sample.tree, sample.count, sample.cores);
		assert_within(sample.tree[leaf].grant, whole.grant, SLACK);
	}
}

static void nice_demand_takes_nothing_from_ordinary_demand(void **state)
{
	random_seed(7);
	for (int round = 0; round < ROUNDS; round++) {
		Sample with = divided_sample(), without = with;

		for (size_t i = 0; i < without.count; i++)
			without.tree[i].demand[DEMAND_NICE] = 0;
		shares_divide(without.tree, without.count, without.cores);
		for (size_t i = 0; i < with.count; i++)
			if (with.tree[i].demand[DEMAND_ORDINARY] > 0)
				assert_within(with.tree[i].grant, without.tree[i].grant, SLACK);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unused_quota_goes_to_siblings_before_it_moves_up),
		cmocka_unit_test(groups_without_quota_split_what_is_left_equally),
		cmocka_unit_test(nice_demand_gets_what_is_left_under_the_cap),
		cmocka_unit_test(grants_never_exceed_demand_a_cap_or_the_parent),
		cmocka_unit_test(no_core_idles_while_uncapped_demand_waits),
		cmocka_unit_test(F4_splitting_a_group_never_raises_its_total),
		cmocka_unit_test(nice_demand_takes_nothing_from_ordinary_demand),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
