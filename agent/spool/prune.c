#include "agent/spool/prune.h"

#include "agent/spool/spool.h"

#define ROWS_AT_ONCE 2000
#define AUTO_VACUUM_FULL 1

/* Rows that were delivered before ?1 are removed, but the ?2 newest jobs stay. At least one always
 * stays, since the next job's number follows from it. */
#define OLDEST_ROWS(count)                                                                         \
	" FROM (SELECT rowid AS row_id, id, finished, sent, sent_usec FROM jobs"                   \
	"  WHERE sent > 0 ORDER BY sent LIMIT " count ")"                                          \
	" WHERE finished AND sent_usec < ?1 AND id <= (SELECT max(id) FROM jobs) - ?2"

static int remove_oldest(sqlite3 *spool, int64_t before_usec, int64_t kept_jobs, Error *error)
{
	int r = database_run(spool, "BEGIN IMMEDIATE", error);
	if (r >= 0)
		r = database_query(
			spool, NULL, error,
			"UPDATE spool SET pruned ="
			" max(pruned, (SELECT coalesce(max(sent), 0)" OLDEST_ROWS("?3") "))",
			before_usec, kept_jobs, ROWS_AT_ONCE);
	if (r >= 0)
		r = database_query(
			spool, NULL, error,
			"DELETE FROM jobs WHERE rowid IN (SELECT row_id" OLDEST_ROWS("?3") ")",
			before_usec, kept_jobs, ROWS_AT_ONCE);

	int removed = sqlite3_changes(spool);
	r = database_finish(spool, r, error);
	return r < 0 ? r : removed > ROWS_AT_ONCE / 2;
}

int spool_prune(sqlite3 *spool, uint64_t pool_usec, int64_t size_max, Error *error)
{
	int64_t before_usec = (int64_t)usec_sub(pool_usec, SPOOL_KEEP_USEC), size = 0, due = 0;

	int r = database_query(spool, &size, error,
			       "SELECT (page_count - freelist_count) * page_size"
			       " FROM pragma_page_count, pragma_freelist_count, pragma_page_size");
	if (r >= 0 && size > size_max)
		return remove_oldest(spool, INT64_MAX, 1, error);

	/* Most calls find nothing to do, and should not write or read much for that. */
	if (r >= 0)
		r = database_query(spool, &due, error, "SELECT count(*)" OLDEST_ROWS("20"),
				   before_usec, SPOOL_HISTORY);
	return r < 0 || due == 0 ? r : remove_oldest(spool, before_usec, SPOOL_HISTORY, error);
}

int spool_allow_shrinking(sqlite3 *spool, Error *error)
{
	int64_t mode = 0;

	int r = database_query(spool, &mode, error, "PRAGMA auto_vacuum");
	if (r < 0 || mode == AUTO_VACUUM_FULL)
		return r;
	return database_run(spool, "PRAGMA auto_vacuum = FULL; VACUUM", error);
}
