#include "central/books.h"

#include <math.h>
#include <sys/param.h>

#include "central/charges.h"
#include "central/records.h"
#include "policy/rank.h"

/* The new part of the charge decays from when it was run up, so a late report weighs no more than
 * a prompt one would have by now. */
static void add_charge(Books *books, const Record *record, const Record *stored)
{
	double added = record_charged_core_seconds(record) -
		       (stored ? record_charged_core_seconds(stored) : 0);
	double left = decay_spread(usec_sub(books->call->now_usec, record_ended_usec(record)),
				   usec_sub(record->wall_usec, stored ? stored->wall_usec : 0),
				   call_half_life_usec(books->call));

	tally_add(&books->charges, &(TallyLine){ record->group,
						 0,
						 record->user,
						 { [AMOUNT_CHARGED] = fmax(added, 0) * left } });
}

/* Spreads a finished job evenly over its days. With a `sign` of -1 it takes the job out again. */
static void add_to_days(Books *books, const Record *record, double sign)
{
	uint64_t started = record->started_usec, ended = record_ended_usec(record);
	const char *names[][2] = { { "group", record->group },
				   { "user", record->user },
				   { "node", record->node } };

	for (uint64_t day = started / USEC_PER_DAY; day <= ended / USEC_PER_DAY; day++) {
		uint64_t usec =
			MIN(ended, (day + 1) * USEC_PER_DAY) - MAX(started, day * USEC_PER_DAY);
		double part =
			sign * (ended > started ? (double)usec / (double)record->wall_usec : 1);
		TallyLine line = { .day = day };

		line.amounts[day == started / USEC_PER_DAY ? AMOUNT_BEGUN : AMOUNT_CARRIED] = sign;
		line.amounts[AMOUNT_CPU] = part * usec_to_seconds(record->cpu_usec);
		line.amounts[AMOUNT_ALLOCATED] = part * record_allocated_core_seconds(record);
		line.amounts[AMOUNT_CHARGED] = part * record_charged_core_seconds(record);
		for (size_t i = 0; i < COUNT_OF(names); i++) {
			line.heading = names[i][0];
			line.name = names[i][1];
			tally_add(&books->days, &line);
		}
	}
}

void books_enter(Books *books, const Record *record, const Record *stored)
{
	records_put(books->call->sql, record);
	add_charge(books, record, stored);
	/* It was lost, and has been found again. */
	if (stored && stored->state == JOB_FINISHED)
		add_to_days(books, stored, -1);
	if (record->state == JOB_FINISHED)
		add_to_days(books, record, 1);
}

static void write_day(Sql *sql, const TallyLine *line)
{
	const double *amounts = line->amounts;

	sql_do(sql,
	       "INSERT INTO days VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
	       " ON CONFLICT (kind, day, name) DO UPDATE SET"
	       " begun = days.begun + $4, carried = days.carried + $5,"
	       " cpu_seconds = days.cpu_seconds + $6,"
	       " allocated_core_seconds = days.allocated_core_seconds + $7,"
	       " charged_core_seconds = days.charged_core_seconds + $8",
	       sql_text(line->heading), sql_count(line->day), sql_text(line->name),
	       sql_real(amounts[AMOUNT_BEGUN]), sql_real(amounts[AMOUNT_CARRIED]),
	       sql_real(amounts[AMOUNT_CPU]), sql_real(amounts[AMOUNT_ALLOCATED]),
	       sql_real(amounts[AMOUNT_CHARGED]));
}

void books_close(Books *books)
{
	tally_sum(&books->charges);
	for (size_t i = 0; i < books->charges.count; i++) {
		const TallyLine *line = &books->charges.lines[i];
		charges_add(books->call, line->heading, line->name, line->amounts[AMOUNT_CHARGED]);
	}

	tally_sum(&books->days);
	for (size_t i = 0; i < books->days.count; i++)
		write_day(books->call->sql, &books->days.lines[i]);

	tally_clear(&books->charges);
	tally_clear(&books->days);
}
