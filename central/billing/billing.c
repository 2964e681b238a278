#include "central/billing/billing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "central/store/records.h"

/* What a transaction adds to one row of the table `days`. */
typedef struct DayTotal {
	const char *kind; /* "group", "user" or "node" */
	uint64_t day;
	const char *name;
	UsageTotal usage;    /* it counts the jobs that began on this day */
	double carried_jobs; /* the jobs that began on an earlier day */
} DayTotal;

int billing_begin(Billing *billing, Sql *sql, const Policy *policy, uint64_t now_usec, Error *error)
{
	*billing = (Billing){ .sql = sql, .now_usec = now_usec };
	half_lives_load(sql, policy, &billing->half_lives);
	return sql_wait(sql, error);
}

void billing_clear(Billing *billing)
{
	free(billing->half_lives.list);
	map_clear(&billing->charges);
	map_clear(&billing->days);
}

/* The new part of the charge decays from the time when the job used it. So a report gives the same
 * charge whether it arrives late or on time. */
static double charge_at_end_of(const Record *record, const Attempt *stored,
			       const HalfLives *half_lives)
{
	uint64_t to_usec = record_ended_usec(record);
	uint64_t from_usec = record->started_usec + (stored ? stored->record.wall_usec : 0);
	double added = record_charged_core_seconds(record) -
		       (stored ? record_charged_core_seconds(&stored->record) : 0);

	return fmax(added, 0) * half_lives_decay_spread(half_lives, from_usec, to_usec) +
	       (stored ? stored->unsettled_core_seconds : 0) *
		       half_lives_decay(half_lives, from_usec, to_usec);
}

/* The keys sort as the table's primary key does. */
static DayTotal *ensure_day(Map *days, const char *kind, uint64_t day, const char *name)
{
	char key[NAME_SIZE + 32];

	snprintf(key, sizeof(key), "%s\t%020" PRIu64 "\t%s", kind, day, name);

	DayTotal *total = MAP_ENSURE(days, key, DayTotal);
	total->kind = kind;
	total->day = day;
	total->name = map_key_of(total) + strlen(key) - strlen(name);
	return total;
}

/* Spreads a finished job evenly over its days. With a `sign` of -1 it takes the job out again. */
static void add_to_days(Map *days, const Record *record, double sign)
{
	uint64_t first_day = record->started_usec / USEC_PER_DAY;
	const char *names[][2] = { { "group", record->group },
				   { "user", record->user },
				   { "node", record->node } };

	for (uint64_t day = first_day; day <= record_ended_usec(record) / USEC_PER_DAY; day++) {
		Period period = { day * USEC_PER_DAY, (day + 1) * USEC_PER_DAY };

		for (size_t i = 0; i < COUNT_OF(names); i++) {
			DayTotal *total = ensure_day(days, names[i][0], day, names[i][1]);

			totals_add_usage(&total->usage, record,
					 sign * job_fraction_in(record, period));
			if (day == first_day)
				total->usage.jobs += sign;
			else
				total->carried_jobs += sign;
		}
	}
}

static void settle(Billing *billing, Attempt *job)
{
	records_insert(billing->sql, &job->record);
	add_to_days(&billing->days, &job->record, 1);
	totals_add_charge(&billing->charges, job, &billing->half_lives, billing->now_usec);
	job->unsettled_core_seconds = 0;
}

Attempt *billing_add_record(Billing *billing, NodeJobs *jobs, Attempt *stored, const Record *record)
{
	bool was_finished = stored && stored->record.state == JOB_FINISHED;
	double charge = charge_at_end_of(record, stored, &billing->half_lives);
	Attempt *job = stored ? stored : node_jobs_add(jobs, record);

	/* A lost job has been found again, or the last CPU time of a job was counted late. */
	if (was_finished) {
		add_to_days(&billing->days, &stored->record, -1);
		records_remove(billing->sql, record);
	}
	if (record->state != JOB_FINISHED || (stored && !was_finished))
		jobs->changed = true;

	job->record = *record;
	job->unsettled_core_seconds = charge;
	if (record->state == JOB_FINISHED)
		settle(billing, job);
	return job;
}

void billing_end_as_lost(Billing *billing, NodeJobs *jobs, Attempt *job)
{
	Record lost = record_as_lost(&job->record);

	billing_add_record(billing, jobs, job, &lost);
}

static void write_charge(const Billing *billing, const ChargeTotal *total)
{
	if (total->core_seconds < CHARGE_MIN_CORE_SECONDS)
		return;

	/* Another central's clock may be a little ahead. Setting as_of_usec back would then decay
	 * the charge twice for that time. So it goes back only from an hour ahead, which must be
	 * wrong. */
	/* clang-format off */
	sql_do(billing->sql,
	       "INSERT INTO settled_charges AS charges VALUES ($1, $2, $3, $4, $5)"
	       " ON CONFLICT (\"group\", \"user\") DO UPDATE SET"
	       " as_of_usec = CASE WHEN charges.as_of_usec - $4 BETWEEN 0 AND 3600000000"
	       "  THEN charges.as_of_usec ELSE $4 END,"
	       " last_ran_usec = greatest(least(charges.last_ran_usec, $4), $5),"
	       " core_seconds = $3 + charges.core_seconds"
	       "  * power(0.5, least(" HALF_LIVES_BETWEEN("charges.as_of_usec", "$4") ", 200))",
	       sql_text(total->group), sql_text(total->user), sql_real(total->core_seconds),
	       sql_count(billing->now_usec), sql_count(total->last_ran_usec));
	/* clang-format on */
}

static void write_day(const Billing *billing, const DayTotal *total)
{
	const UsageTotal *usage = &total->usage;

	sql_do(billing->sql,
	       "INSERT INTO days VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
	       " ON CONFLICT (kind, day, name) DO UPDATE SET"
	       " begun = days.begun + $4, carried = days.carried + $5,"
	       " cpu_seconds = days.cpu_seconds + $6,"
	       " allocated_core_seconds = days.allocated_core_seconds + $7,"
	       " charged_core_seconds = days.charged_core_seconds + $8",
	       sql_text(total->kind), sql_count(total->day), sql_text(total->name),
	       sql_real(usage->jobs), sql_real(total->carried_jobs), sql_real(usage->cpu_seconds),
	       sql_real(usage->allocated_core_seconds), sql_real(usage->charged_core_seconds));
}

/* Every central writes the rows in the same order, so that two centrals cannot deadlock. */
void billing_write(Billing *billing)
{
	AUTO_FREE void **charges = totals_sorted(&billing->charges);
	AUTO_FREE void **days = totals_sorted(&billing->days);

	for (size_t i = 0; charges[i]; i++)
		write_charge(billing, charges[i]);
	for (size_t i = 0; days[i]; i++)
		write_day(billing, days[i]);
}
