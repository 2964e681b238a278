#include "central/handler/pool_clock.h"

#include <inttypes.h>
#include <pthread.h>
#include <systemd/sd-id128.h>

#include "common/log.h"
#include "common/text.h"
#include "os/file.h"
#include "protocol/pool_time.h"
#include "protocol/skew.h"

#define FILE_VERSION 1

struct Clock {
	pthread_mutex_t lock;
	PoolTime time;
	char boot[SD_ID128_STRING_MAX];
	char *path;
	int64_t saved_offset;
	bool is_skewed;
};

static ClockReading read_clocks(void)
{
	return (ClockReading){ now_usec(CLOCK_REALTIME), now_usec(CLOCK_BOOTTIME) };
}

static void load_offset(Clock *clock)
{
	AUTO_JSON json_t *saved = json_load_file(clock->path, 0, NULL);

	if (json_count_at(saved, "version") != FILE_VERSION ||
	    !text_equal(json_text_at(saved, "boot"), clock->boot))
		return;
	clock->saved_offset = json_integer_value(json_object_get(saved, "offset_usec"));
	clock->time.offset = clock->saved_offset;
	clock->time.source = TIME_SETTLED;
}

static void save_offset(Clock *clock)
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

int clock_open(const char *path, Sql *sql, Clock **clock, Error *error)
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

	Clock *opened = *clock = NEW(Clock, 1);
	pthread_mutex_init(&opened->lock, NULL);
	opened->time = pool_time_start(read_clocks(), last_usec);
	opened->time.has_other_machines = nodes > 1;
	opened->path = string_copy(path);
	r = sd_id128_get_boot(&boot);
	sd_id128_to_string(boot, opened->boot);
	if (r >= 0)
		load_offset(opened);
	return 0;
}

void clock_free(Clock *clock)
{
	if (clock)
		free(clock->path);
	free(clock);
}

/* An agent of 0.2.0 sends no date, but the record of a running job reaches up to the present. That
 * is enough to confirm central's date, and too little to vote against it. */
static uint64_t confirmed_date_usec(const Report *report)
{
	uint64_t date_usec = now_usec(CLOCK_REALTIME);

	for (size_t i = 0; i < report->count; i++) {
		const Record *record = &report->entries[i]->record;

		if (record->state != JOB_FINISHED && record_ended_usec(record) <= date_usec &&
		    record_ended_usec(record) + DATE_TOLERANCE_USEC / 2 > date_usec)
			return record_ended_usec(record);
	}
	return 0;
}

void clock_hear(Clock *clock, uint64_t uptime_usec, const Report *report)
{
	NodeStatus node = report->node;

	if (!node.name[0])
		return;
	if (node.date_usec == 0)
		node.date_usec = confirmed_date_usec(report);
	pthread_mutex_lock(&clock->lock);
	pool_time_add_report(&clock->time, uptime_usec, &node, text_equal(node.boot, clock->boot));
	pthread_mutex_unlock(&clock->lock);
}

static void log_skew(Clock *clock, int64_t seconds)
{
	Error skew = skew_describe("this machine", seconds);

	if (skew.text[0] && !clock->is_skewed)
		log_warning("%s Central goes by the pool's time.", skew.text);
	clock->is_skewed = skew.text[0] != '\0';
}

Moment clock_read(Clock *clock)
{
	pthread_mutex_lock(&clock->lock);
	ClockReading now = read_clocks();
	Moment moment = { .usec = pool_time_read(&clock->time, now) };

	moment.skew_seconds = skew_seconds(now.date_usec, moment.usec);
	moment.is_settled = clock->time.source == TIME_SETTLED;
	log_skew(clock, moment.skew_seconds);
	if (moment.is_settled &&
	    imaxabs(clock->time.offset - clock->saved_offset) > (int64_t)USEC_PER_SEC)
		save_offset(clock);
	pthread_mutex_unlock(&clock->lock);
	return moment;
}
