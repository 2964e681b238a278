#include "central/store/billing.h"

#include <math.h>

#include "central/query/standings.h"
#include "central/store/records.h"
#include "common/text.h"

int books_open(Books *books, const Call *call, Error *error)
{
	*books = (Books){ .call = call };
	half_lives_load(call, &books->half_lives);
	return sql_wait(call->sql, error);
}

void books_clear(Books *books)
{
	free(books->half_lives.list);
	tally_clear(&books->charges);
	tally_clear(&books->days);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void books_lock_nodes(Sql *sql, const char **nodes, size_t count)
{
	if (count == 0)
		return;

	sql_lock_shared(sql, ALL_NODES);
	qsort(nodes, count, sizeof(char *), compare_names);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || !text_equal(nodes[i], nodes[i - 1]))
			sql_lock(sql, nodes[i]);
}

void books_lock_all(Sql *sql)
{
	sql_lock(sql, ALL_NODES);
}

/* The new part of the charge decays from when it was run up, so a late report weighs no more than
 * a prompt one would have by now. */
static double charge_up_to(const HalfLives *half_lives, const Record *record, const Attempt *known)
{
	uint64_t to_usec = record_ended_usec(record);
	uint64_t from_usec = record->started_usec + (known ? known->record.wall_usec : 0);
	double added = record_charged_core_seconds(record) -
		       (known ? record_charged_core_seconds(&known->record) : 0);

	return fmax(added, 0) * half_lives_decay_spread(half_lives, from_usec, to_usec) +
	       (known ? known->unsettled_core_seconds : 0) *
		       half_lives_decay(half_lives, from_usec, to_usec);
}

/* Spreads a finished job evenly over its days. With a `sign` of -1 it takes the job out again. */
static void add_to_days(Books *books, const Record *record, double sign)
{
	uint64_t started = record->started_usec, ended = record_ended_usec(record);
	const char *names[][2] = { { "group", record->group },
				   { "user", record->user },
				   { "node", record->node } };

	for (uint64_t day = started / USEC_PER_DAY; day <= ended / USEC_PER_DAY; day++) {
		double part = sign * records_part_in(record, (Period){ day * USEC_PER_DAY,
								       (day + 1) * USEC_PER_DAY });
		TallyLine line = { .day = day };

		line.amounts[day == started / USEC_PER_DAY ? AMOUNT_BEGUN : AMOUNT_CARRIED] = sign;
		tally_line_set_usage(&line, record, part);
		for (size_t i = 0; i < COUNT_OF(names); i++) {
			line.heading = names[i][0];
			line.name = names[i][1];
			tally_add(&books->days, &line);
		}
	}
}

static void settle(Books *books, Attempt *attempt)
{
	const Record *record = &attempt->record;

	records_put(books->call->sql, record);
	add_to_days(books, record, 1);
	TallyLine line = charges_line_of(attempt, &books->half_lives, books->call->now_usec);
	tally_add(&books->charges, &line);
	attempt->unsettled_core_seconds = 0;
}

Attempt *books_enter(Books *books, Roster *roster, Attempt *known, const Record *record)
{
	bool was_finished = known && known->record.state == JOB_FINISHED;
	double charge = charge_up_to(&books->half_lives, record, known);
	Attempt *attempt = known ? known : roster_add(roster, record);

	/* It was lost and has been found again, or its last moments have now been counted. */
	if (was_finished) {
		add_to_days(books, &known->record, -1);
		records_remove(books->call->sql, record);
	}
	if (record->state != JOB_FINISHED || (known && !was_finished))
		roster->changed = true;

	attempt->record = *record;
	attempt->unsettled_core_seconds = charge;
	if (record->state == JOB_FINISHED)
		settle(books, attempt);
	return attempt;
}

void books_lose(Books *books, Roster *roster, Attempt *job)
{
	Record lost = record_as_lost(&job->record);

	books_enter(books, roster, job, &lost);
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
	tally_sort(&books->charges);
	for (size_t i = 0; i < books->charges.count; i++)
		charges_add(books->call, &books->charges.lines[i]);

	tally_sort(&books->days);
	for (size_t i = 0; i < books->days.count; i++)
		write_day(books->call->sql, &books->days.lines[i]);
}
