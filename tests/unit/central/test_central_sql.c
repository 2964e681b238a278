/* Tests that one query means the same on SQLite and on PostgreSQL. */
#include <sys/param.h>

#include "tests/unit/central/support.h"

static void parameters_go_by_their_numbers_in_any_order(void **state)
{
	uint64_t result = 0;

	sql_begin(fixture.sql, false);
	sql_each(fixture.sql, sql_take_count, &result, "SELECT $3 * 100 + $1 * 10 + $3",
		 sql_count(1), sql_count(2), sql_count(3));
	assert_int_equal(sql_end(fixture.sql, 0, &fixture.error), 0);
	assert_int_equal(result, 313);
}

static void least_and_greatest_keep_times_exact(void **state)
{
	random_seed(1);
	for (int i = 0; i < 50; i++) {
		uint64_t time_usec = 20000 * USEC_PER_DAY + random_below(3);
		uint64_t other_usec = i % 5 == 0 ? END_OF_TIME_USEC : 20000 * USEC_PER_DAY + 1;
		uint64_t least = 0, greatest = 0;

		sql_begin(fixture.sql, false);
		sql_each(fixture.sql, sql_take_count, &least, "SELECT least($1, $2)",
			 sql_count(time_usec), sql_count(other_usec));
		sql_each(fixture.sql, sql_take_count, &greatest, "SELECT greatest($1, $2)",
			 sql_count(time_usec), sql_count(other_usec));
		assert_int_equal(sql_end(fixture.sql, 0, &fixture.error), 0);
		assert_int_equal(least, MIN(time_usec, other_usec));
		assert_int_equal(greatest, MAX(time_usec, other_usec));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(parameters_go_by_their_numbers_in_any_order),
		with_fixture(least_and_greatest_keep_times_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
