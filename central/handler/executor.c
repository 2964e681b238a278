#include "central/handler/executor.h"

#include "central/store/half_lives.h"

void desk_clear(Desk *desk)
{
	sql_close(desk->sql);
	policy_unref(desk->policy.policy);
}

void desk_store_half_life(Desk *desk)
{
	uint64_t usec = policy_half_life_usec(desk->policy.policy);

	/* After a failure the next call tries again, and reports the store's trouble. */
	sql_begin(desk->sql, true);
	half_lives_append(desk->sql, clock_read(desk->clock).usec, usec);
	desk->half_life_usec = sql_end(desk->sql, 0, &(Error){ "" }) < 0 ? 0 : usec;
}

Call desk_begin(Desk *desk, Call call)
{
	policy_follow(&desk->policy);
	/* Only on a change, so that two centrals with different policies do not take turns. */
	if (desk->writes && desk->half_life_usec != policy_half_life_usec(desk->policy.policy))
		desk_store_half_life(desk);

	Moment now = clock_read(desk->clock);
	call.now_usec = now.usec;
	call.skew_seconds = now.skew_seconds;
	call.time_is_settled = now.is_settled;
	call.sql = desk->sql;
	call.policy = desk->policy.policy;
	call.policy_error = &desk->policy.error;
	sql_begin(desk->sql, desk->writes);
	return call;
}

int desk_answer(Desk *desk, Handler *handler, Call call, json_t **reply, Error *error)
{
	AUTO_JSON json_t *filled = allocated(json_object());

	call = desk_begin(desk, call);
	int r = sql_end(desk->sql, handler(&call, filled, error), error);
	if (r >= 0)
		*reply = TAKE(filled);
	return r;
}
