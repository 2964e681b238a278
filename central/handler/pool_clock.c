#include "central/handler/pool_clock.h"

#include <inttypes.h>

#include "common/log.h"
#include "common/text.h"
#include "os/file.h"
#include "protocol/skew.h"

#define FILE_VERSION 1

static ClockReading read_clocks(void)
{
	return (ClockReading){ now_usec(CLOCK_REALTIME), now_usec(CLOCK_BOOTTIME) };
}

static void load_offset(PoolClock *clock)
{
	AUTO_JSON json_t *saved = json_load_file(clock->path, 0, NULL);

	if (json_count_at(saved, "version") != FILE_VERSION ||
	    !text_equal(json_text_at(saved, "boot"), clock->boot))
		return;
	clock->saved_offset = json_integer_value(json_object_get(saved, "offset_usec"));
	clock->time.offset = clock->saved_offset;
	clock->time.source = TIME_SETTLED;
}

static void save_offset(PoolClock *clock)
{
	AUTO_JSON json_t *saved =
		allocated(json_pack("{si ss sI}", "version", FILE_VERSION, "boot", clock->boot,
				    "offset_usec", (json_int_t)clock->time.offset));
	AUTO_FREE char *text = json_to_text(saved);
	Error error;

	if (file_replace(clock->path, text, 0, &error) < 0)
		log_error("%s", error.text);
	clock->saved_offset = clock->time.offset;
}

int pool_clock_open(PoolClock *clock, const char *path, Sql *sql, Error *error)
{
	uint64_t last_usec = 0, nodes = 0;
	sd_id128_t boot = SD_ID128_NULL;

	sql_begin(sql, false);
	sql_each(
		sql, sql_take_count, &last_usec,
		"SELECT coalesce((SELECT max(seen_usec) FROM nodes), reached_usec) FROM retention");
	sql_each(sql, sql_take_count, &nodes, "SELECT count(*) FROM nodes");
	int r = sql_end(sql, 0, error);
	if (r < 0)
		return r;

	*clock = (PoolClock){ PTHREAD_MUTEX_INITIALIZER, pool_time_start(read_clocks(), last_usec),
			      .path = path };
	clock->time.has_other_machines = nodes > 1;
	r = sd_id128_get_boot(&boot);
	sd_id128_to_string(boot, clock->boot);
	if (r >= 0)
		load_offset(clock);
	return 0;
}

void pool_clock_add_report(PoolClock *clock, uint64_t arrived_usec, const NodeStatus *node)
{
	pthread_mutex_lock(&clock->lock);
	pool_time_add_report(&clock->time, arrived_usec, node, text_equal(node->boot, clock->boot));
	pthread_mutex_unlock(&clock->lock);
}

static void log_skew(PoolClock *clock, int64_t seconds)
{
	Error skew = skew_describe("this machine", seconds);

	if (skew.text[0] && !clock->is_skewed)
		log_warning("%s Central uses the pool's time in its place.", skew.text);
	clock->is_skewed = skew.text[0] != '\0';
}

PoolClockReading pool_clock_read(PoolClock *clock)
{
	pthread_mutex_lock(&clock->lock);
	ClockReading now = read_clocks();
	PoolClockReading reading = { .usec = pool_time_read(&clock->time, now) };

	reading.skew_seconds = skew_seconds(now.date_usec, reading.usec);
	reading.is_settled = clock->time.source == TIME_SETTLED;
	log_skew(clock, reading.skew_seconds);
	if (reading.is_settled &&
	    imaxabs(clock->time.offset - clock->saved_offset) > (int64_t)USEC_PER_SEC)
		save_offset(clock);
	pthread_mutex_unlock(&clock->lock);
	return reading;
}
