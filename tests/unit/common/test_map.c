#include "common/map.h"
#include "tests/unit/support.h"

static void a_value_starts_zeroed_and_is_found_only_by_its_exact_key(void **state)
{
	AUTO_MAP Map map = { 0 };
	char key[] = "alice";

	assert_null(map_find(&map, key));
	assert_null(map_first(&map));

	uint64_t *value = MAP_ENSURE(&map, key, uint64_t);
	assert_int_equal(*value, 0);
	*value = UINT64_MAX;
	key[0] = 'A';

	assert_string_equal(map_key_of(value), "alice");
	assert_ptr_equal(map_find(&map, "alice"), value);
	assert_ptr_equal(MAP_ENSURE(&map, "alice", uint64_t), value);
	assert_null(map_find(&map, "Alice"));
	assert_null(map_find(&map, "alic"));
	assert_null(map_find(&map, ""));
}

static void a_set_tells_a_new_key_from_an_old_one_and_can_be_used_again(void **state)
{
	AUTO_MAP Map set = { 0 };

	assert_true(map_add_key(&set, ""));
	assert_true(map_add_key(&set, "a"));
	assert_false(map_add_key(&set, ""));
	assert_int_equal(map_count(&set), 2);
	assert_non_null(map_find(&set, "a"));

	map_clear(&set);
	assert_int_equal(map_count(&set), 0);
	assert_true(map_add_key(&set, "a"));
}

static void a_loop_may_remove_the_value_that_it_is_at(void **state)
{
	AUTO_MAP Map map = { 0 };
	int visited = 0;

	*MAP_ENSURE(&map, "c", int) = 1;
	*MAP_ENSURE(&map, "b", int) = 2;
	*MAP_ENSURE(&map, "a", int) = 3;
	MAP_FOREACH (&map, int, value) {
		assert_int_equal(*value, ++visited);
		map_remove(&map, value);
	}
	assert_int_equal(visited, 3);
	assert_null(map_first(&map));
}

/* Enough for the hash table to grow several times. */
#define KEYS_MAX 2000

/* What the map should hold: the keys' numbers and the values' addresses, in order of insertion. */
typedef struct Model {
	size_t numbers[KEYS_MAX];
	size_t *values[KEYS_MAX];
	size_t count;
} Model;

static void expect_same(const Map *map, const Model *model)
{
	size_t i = 0;

	assert_int_equal(map_count(map), model->count);
	MAP_FOREACH (map, size_t, value) {
		AUTO_FREE char *key = string_format("key%zu", model->numbers[i]);

		assert_ptr_equal(value, model->values[i]);
		assert_int_equal(*value, model->numbers[i++]);
		assert_string_equal(map_key_of(value), key);
	}
	assert_int_equal(i, model->count);
}

/* Adds the key if it is missing, and sometimes removes it if it is there. */
static void change_both(Map *map, Model *model, size_t number)
{
	AUTO_FREE char *key = string_format("key%zu", number);
	size_t at = 0;

	while (at < model->count && model->numbers[at] != number)
		at++;
	assert_ptr_equal(map_find(map, key), at < model->count ? model->values[at] : NULL);

	if (at == model->count) {
		model->numbers[at] = number;
		model->values[model->count++] = MAP_ENSURE(map, key, size_t);
		assert_int_equal((uintptr_t)model->values[at] % _Alignof(max_align_t), 0);
		assert_int_equal(*model->values[at], 0);
		*model->values[at] = number;
	} else if (random_below(2)) {
		map_remove(map, model->values[at]);
		for (model->count--; at < model->count; at++) {
			model->numbers[at] = model->numbers[at + 1];
			model->values[at] = model->values[at + 1];
		}
	}
}

static void any_changes_keep_the_order_the_values_and_their_addresses(void **state)
{
	static const size_t key_counts[] = { 1, 3, 40, KEYS_MAX };

	random_seed(12);
	for (size_t i = 0; i < COUNT_OF(key_counts); i++) {
		AUTO_FREE Model *model = NEW(Model, 1);
		AUTO_MAP Map map = { 0 };

		for (int step = 1; step <= 8000; step++) {
			change_both(&map, model, random_below(key_counts[i]));
			if (step % 200 == 0)
				expect_same(&map, model);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_starts_zeroed_and_is_found_only_by_its_exact_key),
		cmocka_unit_test(a_set_tells_a_new_key_from_an_old_one_and_can_be_used_again),
		cmocka_unit_test(a_loop_may_remove_the_value_that_it_is_at),
		cmocka_unit_test(any_changes_keep_the_order_the_values_and_their_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
