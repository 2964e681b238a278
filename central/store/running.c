#include "central/store/running.h"

#include <errno.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/text.h"

/* libpq holds a whole answer in memory. */
#define ROWS_AT_ONCE 256

/* False if the row is damaged. */
static bool visit_row(const char *jobs, RunningVisitor *visit, void *context)
{
	Attempt job = { 0 };

	while (*jobs && (jobs = attempt_unpack(jobs, &job)))
		visit(context, &job);
	return jobs;
}

static void add_attempt(void *context, const Attempt *attempt)
{
	Roster *roster = context;
	Attempt *copy = allocated(malloc(sizeof(Attempt)));

	*copy = *attempt;
	APPEND(roster->attempts, roster->count, copy);
}

static void take_roster(void *context, const SqlRow *row)
{
	Roster *roster = context;

	/* A running job is in no total and its record is cumulative, so one that is dropped here
	 * counts in full, and once, when its node next reports it. */
	if (!visit_row(row->at[0].text, add_attempt, roster)) {
		log_warning(
			"Keeping the %zu running jobs of %s that can be read from its damaged row",
			roster->count, roster->node);
		roster->changed = true;
	}
	roster->loaded_count = roster->count;
}

int roster_load(Sql *sql, const char *node, Roster *roster, Error *error)
{
	*roster = (Roster){ .node = node };
	sql_each(sql, take_roster, roster, "SELECT jobs FROM running WHERE node = $1",
		 sql_text(node));
	return sql_wait(sql, error);
}

void roster_clear(Roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		free(roster->attempts[i]);
	free(roster->attempts);
}

static int compare_with_attempt(const void *record, const void *attempt)
{
	return record_compare_attempts(record, &(*(Attempt *const *)attempt)->record);
}

static int compare_attempts(const void *left, const void *right)
{
	return compare_with_attempt(&(*(Attempt *const *)left)->record, right);
}

Attempt *roster_find(const Roster *roster, const Record *record)
{
	Attempt **found = roster->loaded_count > 0
				  ? bsearch(record, roster->attempts, roster->loaded_count,
					    sizeof(Attempt *), compare_with_attempt)
				  : NULL;

	return found ? *found : NULL;
}

Attempt *roster_add(Roster *roster, const Record *record)
{
	add_attempt(roster, &(Attempt){ .record = *record });
	return roster->attempts[roster->count - 1];
}

void roster_save(Sql *sql, const Roster *roster)
{
	AUTO_FREE Attempt **running = NEW(Attempt *, roster->count);
	uint64_t first_started_usec = USEC_INFINITY;
	size_t count = 0;

	if (!roster->changed)
		return;

	for (size_t i = 0; i < roster->count; i++) {
		const Record *record = &roster->attempts[i]->record;

		if (record->state != JOB_FINISHED) {
			running[count++] = roster->attempts[i];
			first_started_usec = MIN(first_started_usec, record->started_usec);
		}
	}
	if (count == 0) {
		sql_do(sql, "DELETE FROM running WHERE node = $1", sql_text(roster->node));
		return;
	}

	qsort(running, count, sizeof(Attempt *), compare_attempts);
	AUTO_FREE char *jobs = attempts_pack(running, count);
	sql_do(sql,
	       "INSERT INTO running VALUES ($1, $2, $3)"
	       " ON CONFLICT (node) DO UPDATE SET first_started_usec = $2, jobs = $3",
	       sql_text(roster->node), sql_count(first_started_usec), sql_text(jobs));
}

typedef struct Tour {
	uint64_t started_before_usec;
	RunningVisitor *visit;
	void *context;

	char node[NAME_SIZE]; /* the last so far */
	size_t rows;
	bool damaged;
} Tour;

static void visit_if_started(void *context, const Attempt *job)
{
	const Tour *tour = context;

	if (job->record.started_usec < tour->started_before_usec)
		tour->visit(tour->context, job);
}

static void take_stop(void *context, const SqlRow *row)
{
	Tour *tour = context;

	if (tour->damaged)
		return;
	TEXT_COPY(tour->node, row->at[0].text);
	tour->damaged = !visit_row(row->at[1].text, visit_if_started, tour);
	tour->rows++;
}

int running_each(Sql *sql, uint64_t started_before_usec, RunningVisitor *visit, void *context,
		 Error *error)
{
	Tour tour = { started_before_usec, visit, .context = context };
	int r;

	do {
		AUTO_FREE char *after = string_copy(tour.node);

		tour.rows = 0;
		sql_each(
			sql, take_stop, &tour,
			"SELECT node, jobs FROM running WHERE node > $1 AND first_started_usec < $2"
			" ORDER BY node LIMIT $3",
			sql_text(after), sql_count(started_before_usec), sql_count(ROWS_AT_ONCE));
		r = sql_wait(sql, error);
		if (r >= 0 && tour.damaged)
			return fail(
				error, -EUCLEAN,
				"The row of %s in the table \"running\" is damaged. That node's next "
				"report mends it. If it is gone, run: cgquota nodes --forget %s",
				tour.node, tour.node);
	} while (r >= 0 && tour.rows == ROWS_AT_ONCE);
	return r;
}
