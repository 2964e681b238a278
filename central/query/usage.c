/* Adds up the usage over any period. Whole days come from the daily totals. Only the rest of the
 * period, and the jobs that still run, come from records. */
#include "central/query/queries.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "central/billing/totals.h"
#include "central/store/records.h"
#include "central/store/retention.h"
#include "central/store/running.h"
#include "common/text.h"
#include "protocol/wire.h"

typedef struct Totals {
	Sql *sql;
	const char *kind; /* "group", "user" or "node", which is also the name of a column */
	const Policy *policy;
	Period period;
	Map *by_name; /* of UsageTotal */
} Totals;

/* A group that was once declared in another letter case is still the same group. */
static const char *spelling_of(const Totals *totals, const char *name)
{
	const Group *group =
		text_equal(totals->kind, "group") ? policy_find(totals->policy, name) : NULL;

	return group ? group->name : name;
}

static void add_total(Map *by_name, const char *name, UsageTotal added)
{
	UsageTotal *total = MAP_ENSURE(by_name, name, UsageTotal);

	total->jobs += added.jobs;
	total->cpu_seconds += added.cpu_seconds;
	total->allocated_core_seconds += added.allocated_core_seconds;
	total->charged_core_seconds += added.charged_core_seconds;
}

static void take_sums(void *context, const SqlRow *row)
{
	Totals *totals = context;

	add_total(
		totals->by_name, row->at[0].text,
		(UsageTotal){ row->at[1].real, row->at[2].real, row->at[3].real, row->at[4].real });
}

static void take_running(void *context, const Attempt *job)
{
	const Record *record = &job->record;
	Totals *totals = context;
	const char *name = text_equal(totals->kind, "group")  ? record->group
			   : text_equal(totals->kind, "user") ? record->user
							      : record->node;

	if (record_ended_usec(record) < totals->period.since_usec)
		return;

	UsageTotal *total = MAP_ENSURE(totals->by_name, name, UsageTotal);
	total->jobs++;
	totals_add_usage(total, record, job_fraction_in(record, totals->period));
}

/* A period is added up in pieces. A job counts in the piece where it begins, or in the first piece
 * if it began before the period. */
static void add_records(Totals *totals, Period piece, bool is_first)
{
	AUTO_FREE char *query = string_format(
		"SELECT name, sum(counted), sum(part * cpu_usec) / 1e6,"
		"  sum(part * cpus * wall_usec) / 1e6, sum(part * charged_core_seconds)"
		" FROM (SELECT \"%s\" AS name, cpu_usec, cpus, wall_usec, charged_core_seconds,"
		"   CASE WHEN started_usec >= $3 THEN 1 ELSE 0 END AS counted,"
		"   CASE WHEN wall_usec = 0 THEN 1 ELSE (least(ended_usec, $2) - greatest(started_usec, $1))"
		"    / CAST(wall_usec AS DOUBLE PRECISION) END AS part" RECORDS_IN_PERIOD
		") AS jobs GROUP BY name",
		totals->kind);

	if (piece.since_usec < piece.until_usec)
		records_query_period(totals->sql, take_sums, totals, query, piece,
				     is_first ? 0 : piece.since_usec);
}

static void add_days(Totals *totals, Period days, bool is_first)
{
	uint64_t first_day = days.since_usec / USEC_PER_DAY;

	sql_each(totals->sql, take_sums, totals,
		 "SELECT name, sum(begun + CASE WHEN day < $4 THEN carried ELSE 0 END),"
		 " sum(cpu_seconds), sum(allocated_core_seconds), sum(charged_core_seconds)"
		 " FROM days WHERE kind = $1 AND day >= $2 AND day < $3 GROUP BY name",
		 sql_text(totals->kind), sql_count(first_day),
		 sql_count(days.until_usec / USEC_PER_DAY), sql_count(first_day + is_first));
}

static uint64_t midnight_before(uint64_t usec)
{
	return usec - usec % USEC_PER_DAY;
}

static void add_finished(Totals *totals, Period period)
{
	Period days = { midnight_before(period.since_usec + USEC_PER_DAY - 1),
			midnight_before(period.until_usec) };

	if (days.since_usec >= days.until_usec) {
		add_records(totals, period, true);
		return;
	}
	add_records(totals, (Period){ period.since_usec, days.since_usec }, true);
	add_days(totals, days, days.since_usec == period.since_usec);
	add_records(totals, (Period){ days.until_usec, period.until_usec }, false);
}

/* A day whose records have expired cannot be split, so a time in it moves to the nearest midnight.
 * Two adjacent periods then still count nothing twice. */
static uint64_t round_if_expired(uint64_t usec, uint64_t complete_since_usec)
{
	return midnight_before(usec) < complete_since_usec
		       ? midnight_before(usec + USEC_PER_DAY / 2)
		       : usec;
}

static json_t *total_to_json(const UsageTotal *total)
{
	return json_pack("{ss sI sf sf sf}", "name", map_key_of(total), "jobs",
			 (json_int_t)llround(total->jobs), "cpu_seconds", total->cpu_seconds,
			 "allocated_core_seconds", total->allocated_core_seconds,
			 "charged_core_seconds", total->charged_core_seconds);
}

static void add_rows(const Totals *totals, json_t *rows)
{
	AUTO_MAP Map merged = { 0 };

	MAP_FOREACH (totals->by_name, UsageTotal, total)
		add_total(&merged, spelling_of(totals, map_key_of(total)), *total);

	AUTO_FREE void **sorted = totals_sorted(&merged);
	for (size_t i = 0; sorted[i]; i++)
		json_array_append_new(rows, total_to_json(sorted[i]));
}

int get_usage(const Call *call, json_t *reply, Error *error)
{
	const char *by = json_object_get(call->arguments, "by")
				 ? json_text_at(call->arguments, "by")
				 : "group";
	AUTO_MAP Map by_name = { 0 };
	Totals totals = { call->sql, by, call->policy, .by_name = &by_name };
	uint64_t complete_since_usec = 0;
	Period period;

	if (!text_equal(by, "group") && !text_equal(by, "user") && !text_equal(by, "node"))
		return fail(error, -EINVAL,
			    "Usage can be added up by group, user or node, but not by \"%.64s\"",
			    by);
	int r = call_read_period(call, &period, error);
	if (r < 0)
		return r;

	retention_find_complete_since(call->sql, &complete_since_usec);
	r = sql_wait(call->sql, error);
	period = (Period){ round_if_expired(period.since_usec, complete_since_usec),
			   round_if_expired(period.until_usec, complete_since_usec) };
	period.until_usec = MAX(period.until_usec, period.since_usec);
	totals.period = period;
	add_finished(&totals, period);
	if (r >= 0 && period.since_usec < period.until_usec)
		r = running_for_each(call->sql, period.until_usec, take_running, &totals, error);

	add_rows(&totals, reply_add_array(reply, "rows"));
	json_object_set_new(reply, "since", json_seconds(period.since_usec));
	json_object_set_new(reply, "until",
			    json_seconds(period.until_usec < END_OF_TIME_USEC ? period.until_usec
									      : USEC_INFINITY));
	return r;
}
