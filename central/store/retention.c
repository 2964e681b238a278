#include "central/store/retention.h"

#include <sys/param.h>

#define SWEEP_RECORDS 2000

/* A smaller step of the time, as after a restart or a short outage, is not a jump. */
#define JUMP_USEC USEC_PER_DAY

static void store_expired(Sql *sql, const json_t *record)
{
	sql_do(sql,
	       "INSERT INTO expired_marks AS stored VALUES ($1, $2, $3, $4, $5)"
	       " ON CONFLICT (node, boot) DO UPDATE SET"
	       " attempt = greatest(stored.attempt, $3), ended_usec = greatest(stored.ended_usec, $4),"
	       " ended_uptime_usec = greatest(stored.ended_uptime_usec, $5)",
	       sql_text(json_text_at(record, "node")), sql_text(json_text_at(record, "boot")),
	       sql_count(json_count_at(record, "attempt")),
	       sql_count(json_count_at(record, "ended_usec")),
	       sql_count(json_count_at(record, "ended_uptime_usec")));
}

typedef struct Progress {
	uint64_t reached_usec; /* the time from which retention counts back */
	uint64_t swept_usec;   /* the pool's time at the last sweep */
	uint64_t steady_usec;  /* how long central has run since the pool's time last jumped */
} Progress;

static void take_progress(void *context, const SqlRow *row)
{
	if (!row->at[0].is_null)
		*(Progress *)context =
			(Progress){ (uint64_t)row->at[0].integer, (uint64_t)row->at[1].integer,
				    (uint64_t)row->at[2].integer };
}

/* A removed record cannot come back, so retention does not trust a jump of the pool's time. After
 * a jump, retention advances only as fast as central runs. It catches up once central has run for
 * `keep_usec`, because every record from before the jump is then old enough.
 */
static Progress advance(Progress before, const Sweep *sweep)
{
	uint64_t expected_usec = before.swept_usec + sweep->elapsed_usec;
	bool has_jumped = sweep->now_usec > expected_usec + JUMP_USEC ||
			  sweep->now_usec + JUMP_USEC < expected_usec;
	Progress after = { sweep->now_usec, sweep->now_usec,
			   has_jumped ? 0 : before.steady_usec + sweep->elapsed_usec };

	if (after.steady_usec < sweep->keep_usec)
		after.reached_usec =
			MAX(before.reached_usec,
			    MIN(before.reached_usec + sweep->elapsed_usec, sweep->now_usec));
	return after;
}

static int remove_some(Sql *sql, const Sweep *sweep, json_t *removed, Error *error)
{
	Progress progress = { .reached_usec = sweep->now_usec };
	uint64_t newest_usec = 0;

	sql_lock(sql, "the sweep");
	sql_each(sql, take_progress, &progress,
		 "SELECT reached_usec, swept_usec, steady_usec FROM retention");
	sql_each(sql, sql_take_count, &newest_usec,
		 "SELECT max(ended_usec) FROM records WHERE state = 'finished'");
	int r = sql_wait(sql, error);
	if (r < 0)
		return r;

	progress = advance(progress, sweep);
	sql_do(sql, "UPDATE retention SET reached_usec = $1, swept_usec = $2, steady_usec = $3",
	       sql_count(progress.reached_usec), sql_count(progress.swept_usec),
	       sql_count(progress.steady_usec));
	uint64_t reached_usec = MIN(progress.reached_usec, sweep->now_usec);

	/* A lost job stays, because its node may still report how it ended. */
	sql_each(
		sql, sql_take_object, removed,
		"DELETE FROM records WHERE state = 'finished' AND (node, boot, attempt) IN"
		" (SELECT node, boot, attempt FROM records WHERE state = 'finished'"
		"  AND end_reason <> 'lost' AND ended_usec < $1 ORDER BY ended_usec LIMIT $2)"
		" RETURNING node, boot, attempt, ended_usec, admitted_usec + wall_usec AS ended_uptime_usec",
		sql_count(usec_sub(MIN(reached_usec, newest_usec), sweep->keep_usec)),
		sql_count(SWEEP_RECORDS));
	r = sql_wait(sql, error);
	for (size_t i = 0; i < json_array_size(removed); i++)
		store_expired(sql, json_array_get(removed, i));
	return r;
}

int retention_sweep(Sql *sql, const Sweep *sweep, Error *error)
{
	AUTO_JSON json_t *removed = allocated(json_array());

	sql_begin(sql, true);
	int r = sql_end(sql, remove_some(sql, sweep, removed, error), error);
	return r < 0 ? r : json_array_size(removed) == SWEEP_RECORDS;
}

void retention_find_complete_since(Sql *sql, uint64_t *usec)
{
	sql_each(sql, sql_take_count, usec, "SELECT max(ended_usec) + 1 FROM expired_marks");
}
