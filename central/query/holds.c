/* Lists and counts the finished jobs that were stopped or refused. */
#include "central/query/queries.h"

#include "central/store/records.h"

#define HOLDS_MAX 10000

#define HELD_RECORDS " FROM records WHERE " IS_HOLD
#define CAUSE                                                                                      \
	"CASE WHEN " WAS_STOPPED " THEN end_reason ELSE observed END AS cause,"                    \
	" CASE WHEN " WAS_STOPPED " THEN 0 ELSE 1 END AS observed"

int get_holds(const Call *call, json_t *reply, Error *error)
{
	sql_each(call->sql, sql_take_object, reply_add_array(reply, "rows"),
		 "SELECT " CAUSE ", ended_usec / 1000000 AS ended, \"user\", \"group\", node, id,"
		 " scheduler_job, reason" HELD_RECORDS " ORDER BY ended_usec DESC LIMIT $1",
		 sql_count(HOLDS_MAX));
	return sql_wait(call->sql, error);
}

int get_hold_counts(const Call *call, json_t *reply, Error *error)
{
	sql_each(call->sql, sql_take_object, reply_add_array(reply, "rows"),
		 "SELECT " CAUSE ", count(*) FILTER (WHERE ended_usec >= $1) AS last_hour,"
		 " count(*) AS last_day" HELD_RECORDS " AND ended_usec >= $2 GROUP BY 1, 2",
		 sql_count(call->now_usec - USEC_PER_HOUR),
		 sql_count(call->now_usec - USEC_PER_DAY));
	return sql_wait(call->sql, error);
}
