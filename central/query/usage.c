/* Whole days come from the daily totals. Only the rest of the period, and the jobs that still run,
 * come from records. */
#include "central/query/usage.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "central/store/records.h"
#include "central/store/retention.h"
#include "central/store/running.h"
#include "central/store/totals.h"
#include "common/text.h"
#include "protocol/wire.h"

typedef struct Totals {
	Sql *sql;
	const char *kind; /* the name of a column too */
	const Policy *policy;
	Period period;
	Tally tally;
} Totals;

static void totals_clear(Totals *totals)
{
	tally_clear(&totals->tally);
}

/* A group that was once declared in another letter case is still the same group. */
static const char *spelling_of(const Totals *totals, const char *name)
{
	const Group *group =
		text_equal(totals->kind, "group") ? policy_find(totals->policy, name) : NULL;

	return group ? group->name : name;
}

static void take_sums(void *context, const SqlRow *row)
{
	Totals *totals = context;

	tally_add(&totals->tally,
		  &(TallyLine){ "", 0, row->at[0].text,
				.amounts = { [AMOUNT_BEGUN] = row->at[1].real,
					     [AMOUNT_CPU] = row->at[2].real,
					     [AMOUNT_ALLOCATED] = row->at[3].real,
					     [AMOUNT_CHARGED] = row->at[4].real } });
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

	TallyLine line = { "", .name = name, .amounts[AMOUNT_BEGUN] = 1 };
	tally_line_set_usage(&line, record, records_part_in(record, totals->period));
	tally_add(&totals->tally, &line);
}

/* A job is counted in the piece where it begins, or in the period's first if it began earlier. */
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
		records_ask_by_length(totals->sql, take_sums, totals, query, piece,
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

/* Without its records a day cannot be split. The nearest midnight keeps periods that meet from
 * sharing anything. */
static uint64_t feasible(uint64_t usec, uint64_t horizon_usec)
{
	return midnight_before(usec) < horizon_usec ? midnight_before(usec + USEC_PER_DAY / 2)
						    : usec;
}

static json_t *view_line(const TallyLine *line)
{
	const double *amounts = line->amounts;

	return json_pack("{ss sI sf sf sf}", "name", line->name, "jobs",
			 (json_int_t)llround(amounts[AMOUNT_BEGUN]), "cpu_seconds",
			 amounts[AMOUNT_CPU], "allocated_core_seconds", amounts[AMOUNT_ALLOCATED],
			 "charged_core_seconds", amounts[AMOUNT_CHARGED]);
}

static void view_totals(const Totals *totals, json_t *rows)
{
	AUTO_TALLY Tally respelt = { 0 };

	for (size_t i = 0; i < totals->tally.count; i++) {
		TallyLine line = totals->tally.lines[i];

		line.name = spelling_of(totals, line.name);
		tally_add(&respelt, &line);
	}
	tally_sort(&respelt);
	for (size_t i = 0; i < respelt.count; i++)
		json_array_append_new(rows, view_line(&respelt.lines[i]));
}

int get_usage(const Call *call, json_t *reply, Error *error)
{
	const char *by = json_object_get(call->arguments, "by")
				 ? json_text_at(call->arguments, "by")
				 : "group";
	__attribute__((cleanup(totals_clear)))
	Totals totals = { call->sql, by, .policy = call->policy };
	uint64_t horizon_usec = 0;
	Period period;

	if (!text_equal(by, "group") && !text_equal(by, "user") && !text_equal(by, "node"))
		return fail(error, -EINVAL, "Usage is by group, user or node, not by \"%.64s\"",
			    by);
	int r = call_read_period(call, &period, error);
	if (r < 0)
		return r;

	retention_find_horizon(call->sql, &horizon_usec);
	r = sql_wait(call->sql, error);
	period = (Period){ feasible(period.since_usec, horizon_usec),
			   feasible(period.until_usec, horizon_usec) };
	period.until_usec = MAX(period.until_usec, period.since_usec);
	totals.period = period;
	add_finished(&totals, period);
	if (r >= 0 && period.since_usec < period.until_usec)
		r = running_each(call->sql, period.until_usec, take_running, &totals, error);

	view_totals(&totals, reply_add_array(reply, "rows"));
	json_object_set_new(reply, "since", json_seconds(period.since_usec));
	json_object_set_new(reply, "until",
			    json_seconds(period.until_usec < END_OF_TIME_USEC ? period.until_usec
									      : USEC_INFINITY));
	return r;
}
