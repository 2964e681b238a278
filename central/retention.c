#include "central/retention.h"

#include <sys/param.h>

#define SWEEP_RECORDS 2000

static void note_expired(Sql *sql, const json_t *record)
{
	sql_do(sql,
	       "INSERT INTO expired_marks AS mark VALUES ($1, $2, $3, $4, $5)"
	       " ON CONFLICT (node, boot) DO UPDATE SET"
	       " attempt = greatest(mark.attempt, $3), ended_usec = greatest(mark.ended_usec, $4),"
	       " ended_uptime_usec = greatest(mark.ended_uptime_usec, $5)",
	       sql_text(json_text_at(record, "node")), sql_text(json_text_at(record, "boot")),
	       sql_count(json_count_at(record, "attempt")),
	       sql_count(json_count_at(record, "ended_usec")),
	       sql_count(json_count_at(record, "ended_uptime_usec")));
}

/* What is removed cannot come back, so retention does not trust even the pool's time. It moves on
 * only as central runs, and a tenth faster, to make up for the time that central was down. */
static void advance(Sql *sql, const Sweep *sweep, uint64_t *reached_usec)
{
	sql_do(sql,
	       "UPDATE retention SET reached_usec = greatest(reached_usec, least(reached_usec + $2, $1))"
	       " WHERE reached_usec IS NOT NULL",
	       sql_count(sweep->now_usec),
	       sql_count(sweep->elapsed_usec + sweep->elapsed_usec / 10));
	sql_do(sql, "UPDATE retention SET reached_usec = $1 WHERE reached_usec IS NULL",
	       sql_count(sweep->now_usec));
	sql_each(sql, sql_take_count, reached_usec, "SELECT least(reached_usec, $1) FROM retention",
		 sql_count(sweep->now_usec));
}

static int remove_some(Sql *sql, const Sweep *sweep, json_t *removed, Error *error)
{
	uint64_t reached_usec = 0, newest_usec = 0;

	sql_lock(sql, "the sweep");
	advance(sql, sweep, &reached_usec);
	sql_each(sql, sql_take_count, &newest_usec,
		 "SELECT max(ended_usec) FROM records WHERE state = 'finished'");
	int r = sql_wait(sql, error);
	if (r < 0)
		return r;

	/* A lost job stays, as its node may yet report how it ended. */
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
		note_expired(sql, json_array_get(removed, i));
	return r;
}

int retention_sweep(Sql *sql, const Sweep *sweep, Error *error)
{
	AUTO_JSON json_t *removed = allocated(json_array());

	sql_begin(sql, true);
	int r = sql_end(sql, remove_some(sql, sweep, removed, error), error);
	return r < 0 ? r : json_array_size(removed) == SWEEP_RECORDS;
}

void retention_find_horizon(Sql *sql, uint64_t *usec)
{
	sql_each(sql, sql_take_count, usec, "SELECT max(ended_usec) + 1 FROM expired_marks");
}
