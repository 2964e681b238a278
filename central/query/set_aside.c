#include "central/query/set_aside.h"

void set_aside_add(const Call *call, const char *sender, size_t place, const char *excerpt,
		   const char *cause)
{
	sql_do(call->sql, "INSERT INTO set_aside VALUES ($1, $2, $3, $4, $5)",
	       sql_count(call->now_usec), sql_count(place), sql_text(sender), sql_text(cause),
	       sql_text(excerpt));
}

void set_aside_trim(const Call *call)
{
	sql_lock(call->sql, "what is set aside");
	sql_do(call->sql, "DELETE FROM set_aside WHERE received_usec < (SELECT received_usec"
			  " FROM set_aside ORDER BY received_usec DESC LIMIT 1 OFFSET 9999)");
}

int get_set_aside(const Call *call, json_t *reply, Error *error)
{
	sql_each(call->sql, sql_take_object, reply_add_array(reply, "rows"),
		 "SELECT received_usec / 1000000 AS received, sender, cause, record FROM set_aside"
		 " ORDER BY received_usec, place");
	return 0;
}
