#include <stdio.h>

#include "protocol/pool_time.h"
#include "tests/unit/support.h"

#define BOOTED_USEC (20000 * USEC_PER_DAY)
#define YEAR (365.0 * 86400)

/* Central's machine booted at BOOTED_USEC. Each shift is in seconds from the true time. */
static PoolTime pool;
static uint64_t uptime_usec;

static uint64_t shifted(double seconds)
{
	return (uint64_t)((int64_t)(BOOTED_USEC + uptime_usec) + (int64_t)(seconds * 1e6));
}

static void start(double date, double last)
{
	uptime_usec = USEC_PER_HOUR;
	pool = pool_time_start((ClockReading){ shifted(date), uptime_usec }, shifted(last));
}

/* The shift of the pool's time, when central's date has that one. */
static double error_with(double date)
{
	uint64_t usec = pool_time_read(&pool, (ClockReading){ shifted(date), uptime_usec });

	return (double)((int64_t)usec - (int64_t)shifted(0)) / 1e6;
}

static NodeStatus node_with(size_t number, double date)
{
	NodeStatus node = { .date_usec = shifted(date) };

	snprintf(node.name, sizeof(node.name), "n%zu", number);
	snprintf(node.boot, sizeof(node.boot), "b%zu", number);
	return node;
}

static void hear(size_t number, double date)
{
	NodeStatus node = node_with(number, date);

	pool_time_add_report(&pool, uptime_usec, &node, false);
}

static void T7_no_single_date_moves_the_time(void **state)
{
	double dates[4] = { 0 };

	random_seed(3);
	start(0, 0);
	assert_near(error_with(0), 0);
	for (int step = 0; step < 2000; step++) {
		dates[random_below(4)] = random_below(2) ? 0 : random_up_to(6 * YEAR) - 3 * YEAR;
		uptime_usec += random_below(USEC_PER_MINUTE);
		for (size_t i = 1; i < 4; i++)
			hear(i, dates[i]);
		assert_near(error_with(dates[0]), 0);
	}
}

static void most_of_the_machines_correct_a_time_that_began_wrong(void **state)
{
	start(YEAR, YEAR);
	hear(1, 0);
	assert_near(error_with(YEAR), YEAR);
	for (int minute = 0; minute <= 5; minute++, uptime_usec += USEC_PER_MINUTE) {
		hear(1, 0);
		hear(2, 0);
		assert_near(error_with(YEAR), minute < 5 ? YEAR : 0);
	}

	start(YEAR, YEAR);
	hear(1, 0);
	assert_near(error_with(YEAR), YEAR);
	assert_near(error_with(0), 0);
}

static void a_node_keeps_the_time_while_central_boots_with_a_wrong_date(void **state)
{
	start(86400, -600);
	NodeStatus node = node_with(1, -YEAR);

	node.pool_usec = shifted(0);
	pool_time_add_report(&pool, uptime_usec, &node, false);
	assert_near(error_with(86400), 0);
}

static void a_machine_counts_once_under_any_name_and_a_burst_takes_no_places(void **state)
{
	start(0, 0);
	for (size_t i = 0; i < 5; i++) {
		NodeStatus node = node_with(i, YEAR);

		TEXT_COPY(node.boot, "the same");
		pool_time_add_report(&pool, uptime_usec, &node, false);
	}
	assert_near(error_with(0), 0);

	for (size_t i = 100; i < 200; i++)
		hear(i, 0);
	for (size_t i = 200; i < 300; i++)
		hear(i, YEAR);
	assert_near(error_with(0), 0);
}

static void a_node_that_sends_no_date_still_shows_that_central_is_not_alone(void **state)
{
	start(0, 0);
	assert_near(error_with(0), 0);
	pool_time_add_report(&pool, uptime_usec, &(NodeStatus){ "n1", .boot = "b" }, false);
	assert_near(error_with(YEAR), 0);
	uptime_usec += USEC_PER_DAY;
	assert_near(error_with(YEAR), 0);
}

static void T8_a_lone_machine_believes_an_unlikely_date_only_after_an_hour(void **state)
{
	start(2 * YEAR, -600);
	assert_near(error_with(2 * YEAR), -600);
	assert_near(error_with(0), 0);
	assert_near(error_with(-900), 0);

	uptime_usec += 59 * USEC_PER_MINUTE;
	assert_near(error_with(-900), 0);
	uptime_usec += USEC_PER_MINUTE;
	assert_near(error_with(-900), -900);
}

static void a_machine_that_was_down_for_weeks_takes_its_date_at_once(void **state)
{
	start(0, -50 * 86400.0);
	assert_near(error_with(0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(T7_no_single_date_moves_the_time),
		cmocka_unit_test(most_of_the_machines_correct_a_time_that_began_wrong),
		cmocka_unit_test(a_node_keeps_the_time_while_central_boots_with_a_wrong_date),
		cmocka_unit_test(a_machine_counts_once_under_any_name_and_a_burst_takes_no_places),
		cmocka_unit_test(a_node_that_sends_no_date_still_shows_that_central_is_not_alone),
		cmocka_unit_test(T8_a_lone_machine_believes_an_unlikely_date_only_after_an_hour),
		cmocka_unit_test(a_machine_that_was_down_for_weeks_takes_its_date_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
