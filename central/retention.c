#include "central/retention.h"

#include <sys/param.h>

#define SWEEP_RECORDS 2000

static void note_expired(Sql *sql, const json_t *record)
{
	sql_do(sql,
	       "INSERT INTO expired_marks AS mark VALUES ($1, $2, $3, $4)"
	       " ON CONFLICT (node, boot) DO UPDATE SET"
	       " attempt = greatest(mark.attempt, $3), ended_usec = greatest(mark.ended_usec, $4)",
	       sql_text(json_text_at(record, "node")), sql_text(json_text_at(record, "boot")),
	       sql_count(json_count_at(record, "attempt")),
	       sql_count(json_count_at(record, "ended_usec")));
}

static int remove_some(Sql *sql, uint64_t now_usec, uint64_t keep_usec, json_t *removed,
		       Error *error)
{
	uint64_t newest_usec = 0;

	sql_lock(sql, "the sweep");
	/* Going by the newest record too, a clock that leaps ahead removes nothing. */
	sql_each(sql, sql_take_count, &newest_usec,
		 "SELECT max(ended_usec) FROM records WHERE state = 'finished'");
	int r = sql_wait(sql, error);
	if (r < 0)
		return r;

	/* A lost job stays, as its node may yet report how it ended. */
	sql_each(sql, sql_take_object, removed,
		 "DELETE FROM records WHERE state = 'finished' AND (node, boot, attempt) IN"
		 " (SELECT node, boot, attempt FROM records WHERE state = 'finished'"
		 "  AND end_reason <> 'lost' AND ended_usec < $1 ORDER BY ended_usec LIMIT $2)"
		 " RETURNING node, boot, attempt, ended_usec",
		 sql_count(usec_sub(MIN(now_usec, newest_usec), keep_usec)),
		 sql_count(SWEEP_RECORDS));
	r = sql_wait(sql, error);
	for (size_t i = 0; i < json_array_size(removed); i++)
		note_expired(sql, json_array_get(removed, i));
	return r;
}

int retention_sweep(Sql *sql, uint64_t now_usec, uint64_t keep_usec, Error *error)
{
	AUTO_JSON json_t *removed = allocated(json_array());

	sql_begin(sql, true);
	int r = sql_end(sql, remove_some(sql, now_usec, keep_usec, removed, error), error);
	return r < 0 ? r : json_array_size(removed) == SWEEP_RECORDS;
}

void retention_find_horizon(Sql *sql, uint64_t *usec)
{
	sql_each(sql, sql_take_count, usec, "SELECT max(ended_usec) + 1 FROM expired_marks");
}
