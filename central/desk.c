#include "central/desk.h"

void desk_clear(Desk *desk)
{
	sql_close(desk->sql);
	policy_unref(desk->policy.policy);
}

Call desk_begin(Desk *desk, Call call)
{
	policy_follow(&desk->policy);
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
