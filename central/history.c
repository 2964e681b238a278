#include "central/history.h"

#include <sys/param.h>

#include "central/records.h"
#include "central/retention.h"

#define PAGE_RECORDS 5000

static void take_record(void *records, const SqlRow *row)
{
	Record record;

	record_from_row(row, &record);
	json_array_append_new(records, record_to_json(&record));
}

static void take_earlier(void *context, const SqlRow *row)
{
	uint64_t *earliest = context, usec = *earliest;

	sql_take_count(&usec, row);
	*earliest = MIN(*earliest, usec);
}

static int find_first_start(const Call *call, Period period, uint64_t *usec, Error *error)
{
	*usec = period.since_usec;
	sql_each(
		call->sql, take_earlier, usec,
		"SELECT min(started_usec + 0) FROM records WHERE state = 'finished' AND ended_usec >= $1"
		" UNION ALL"
		" SELECT min(started_usec + 0) FROM records " OPEN_RECORDS " AND ended_usec >= $1",
		sql_count(period.since_usec));
	return sql_wait(call->sql, error);
}

static int add_horizon(const Call *call, json_t *reply, Error *error)
{
	uint64_t horizon_usec = 0;

	retention_find_horizon(call->sql, &horizon_usec);
	int r = sql_wait(call->sql, error);
	json_object_set_new(reply, "complete_since_usec", json_integer((json_int_t)horizon_usec));
	return r;
}

/* A job's start never changes, so paging by it neither skips nor repeats a job that runs on. */
int get_records(const Call *call, json_t *reply, Error *error)
{
	AUTO_FREE char *query = records_select(
		"WHERE started_usec >= $1 AND started_usec < $2 AND ended_usec + 0 >= $3"
		" ORDER BY started_usec, node, attempt");
	uint64_t from_usec = USEC_INFINITY;
	Period period;

	int r = call_read_period(call, &period, error);
	if (r >= 0)
		r = call_read_time(call, "page_usec", &from_usec, error);
	if (r >= 0 && from_usec == USEC_INFINITY)
		r = find_first_start(call, period, &from_usec, error);
	if (r < 0)
		return r;

	uint64_t to_usec = period.until_usec;
	sql_each(call->sql, take_earlier, &to_usec,
		 "SELECT started_usec + 1 FROM records WHERE started_usec >= $1"
		 " ORDER BY started_usec LIMIT 1 OFFSET $2",
		 sql_count(from_usec), sql_count(PAGE_RECORDS - 1));
	r = sql_wait(call->sql, error);
	if (r < 0)
		return r;

	sql_each(call->sql, take_record, reply_add_array(reply, "records"), query,
		 sql_count(from_usec), sql_count(to_usec), sql_count(period.since_usec));
	json_object_set_new(reply, "next_page_usec",
			    to_usec < period.until_usec ? json_integer((json_int_t)to_usec)
							: json_null());
	return add_horizon(call, reply, error);
}

int get_summary(const Call *call, json_t *reply, Error *error)
{
	Period period;

	int r = call_read_period(call, &period, error);
	if (r < 0)
		return r;

	/* Each job is rounded by itself, so that the sums are those of APEL's individual records.
	 */
	sql_each(call->sql, sql_take_object, reply_add_array(reply, "rows"),
		 "SELECT min(\"group\") AS \"group\", cpus, count(*) AS jobs,"
		 "  CAST(sum((wall_usec + 500000) / 1000000) AS BIGINT) AS wall_seconds,"
		 "  CAST(sum((cpu_usec + 500000) / 1000000) AS BIGINT) AS cpu_seconds,"
		 "  min(ended_usec) / 1000000 AS first_end, max(ended_usec) / 1000000 AS last_end"
		 " FROM records WHERE state = 'finished' AND end_reason <> 'refused'"
		 "  AND ended_usec >= $1 AND ended_usec < $2"
		 " GROUP BY lower(\"group\"), cpus ORDER BY 1, 2",
		 sql_count(period.since_usec), sql_count(period.until_usec));
	return add_horizon(call, reply, error);
}
