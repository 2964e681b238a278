#include "central/charges.h"

#include <errno.h>

#include "central/nodes.h"
#include "central/records.h"
#include "common/log.h"
#include "common/text.h"
#include "policy/standings.h"

/* PostgreSQL makes an error of an underflow, so no charge comes near one. */
#define LEAST_CORE_SECONDS 1e-9

void charges_add(const Call *call, const char *group, const char *user, double core_seconds)
{
	if (core_seconds < LEAST_CORE_SECONDS)
		return;

	/* Another central's clock may be a little ahead, and going back would decay that twice.
	 * Only a stored time that is an hour ahead was plainly wrong. */
	sql_do(call->sql,
	       "INSERT INTO charges VALUES ($1, $2, $3, $4) ON CONFLICT (\"group\", \"user\")"
	       " DO UPDATE SET as_of_usec = CASE WHEN charges.as_of_usec - $4 BETWEEN 0 AND 3600000000"
	       "  THEN charges.as_of_usec ELSE $4 END, core_seconds = $3 + charges.core_seconds"
	       "  * power(0.5, least(greatest($4 - charges.as_of_usec, 0) / $5, 200))",
	       sql_text(group), sql_text(user), sql_real(core_seconds), sql_count(call->now_usec),
	       sql_real((double)call_half_life_usec(call)));
}

typedef struct Users {
	const Call *call;
	UserStanding *list;
	size_t count;
	json_t *factors; /* by user; it owns the names in the list */
} Users;

static void users_clear(Users *users)
{
	free(users->list);
	json_decref(users->factors);
}

static void add_user(Users *users, const char *group, const char *name, UserStanding user)
{
	void *entry = json_object_iter_at(users->factors, name);

	if (!entry) {
		json_object_set_new_nocheck(users->factors, name, json_null());
		entry = json_object_iter_at(users->factors, name);
	}
	const json_t *factor = json_object_iter_value(entry);

	/* The charges of a group that left the policy stay with its parent. */
	user.group = policy_find_deepest(users->call->policy, group);
	user.user = json_object_iter_key(entry);
	user.factor = json_is_null(factor) ? 1 : json_real_value(factor);
	APPEND(users->list, users->count, user);
}

static void take_factor(void *context, const SqlRow *row)
{
	const Users *users = context;

	json_object_set_new_nocheck(users->factors, row->at[0].text, json_real(row->at[1].real));
}

static void take_charge(void *context, const SqlRow *row)
{
	Users *users = context;
	double left = decay(usec_sub(users->call->now_usec, (uint64_t)row->at[3].integer),
			    call_half_life_usec(users->call));

	add_user(users, row->at[0].text, row->at[1].text,
		 (UserStanding){ .charge = row->at[2].real * left });
}

static void take_running(void *users, const SqlRow *row)
{
	add_user(users, row->at[0].text, row->at[1].text,
		 (UserStanding){ .running_cores = row->at[2].real });
}

static void read_charges(const Call *call, Users *users)
{
	*users = (Users){ call, .factors = allocated(json_object()) };
	sql_each(call->sql, take_factor, users, "SELECT \"user\", factor FROM factors");
	sql_each(call->sql, take_charge, users,
		 "SELECT \"group\", \"user\", core_seconds, as_of_usec FROM charges");
	/* A factor shows before its user has run anything. */
	sql_each(call->sql, take_running, users,
		 "SELECT '" NO_GROUP "', \"user\", 0 FROM factors"
		 " WHERE \"user\" NOT IN (SELECT \"user\" FROM charges)");
}

int get_charges(const Call *call, json_t *reply, Error *error)
{
	__attribute__((cleanup(users_clear))) Users users;
	json_t *rows = reply_add_array(reply, "rows");

	read_charges(call, &users);
	int r = sql_wait(call->sql, error);
	for (size_t i = 0; i < users.count; i++) {
		const UserStanding *user = &users.list[i];

		json_array_append_new(rows, json_pack("[ssff]", user->group->name, user->user,
						      user->charge, user->factor));
	}
	return r;
}

int get_standings(const Call *call, json_t *reply, Error *error)
{
	const Setting *stated_cores = &policy_root(call->policy)->settings[KEY_POOL_CORES];
	SqlValue silent_before = sql_count(nodes_silent_before_usec(call));
	__attribute__((cleanup(users_clear))) Users users;
	uint64_t node_cores = 0;

	read_charges(call, &users);
	sql_each(call->sql, take_running, &users,
		 "SELECT \"group\", \"user\", sum(cpus) FROM records " OPEN_RECORDS
		 " AND node NOT IN (SELECT name FROM nodes WHERE seen_usec < $1) GROUP BY 1, 2",
		 silent_before);
	sql_each(call->sql, sql_take_count, &node_cores,
		 "SELECT CAST(sum(cores) AS BIGINT) FROM nodes WHERE seen_usec >= $1",
		 silent_before);
	int r = sql_wait(call->sql, error);
	if (r < 0)
		return r;

	AUTO_JSON json_t *view = standings_to_view(
		call->policy, users.list, users.count,
		setting_is_written(stated_cores) ? stated_cores->number : (double)node_cores);
	json_object_update(reply, view);
	json_object_set_new(reply, "policy_error",
			    json_pack("s?", error_or_null(call->policy_error)));
	return 0;
}

static bool is_within(const Group *group, const Group *ancestor)
{
	/* The root stands for the jobs in no group. */
	while (ancestor->parent && group->depth > ancestor->depth)
		group = group->parent;
	return group == ancestor;
}

static int read_whom_to_reset(const Call *call, const Group **group, const char **user,
			      Error *error)
{
	bool all = json_is_true(json_object_get(call->arguments, "all"));
	const char *group_name;

	int r = call_read_name(call, "group", &group_name, error);
	if (r >= 0)
		r = call_read_name(call, "user", user, error);
	if (r < 0)
		return r;
	if (all == (group_name || *user))
		return fail(error, -EINVAL,
			    "A reset is of a \"group\" or a \"user\", or of \"all\"");
	return group_name ? policy_require(call->policy, group_name, group, error) : 0;
}

int post_reset(const Call *call, json_t *reply, Error *error)
{
	AUTO_JSON json_t *rows = allocated(json_array());
	const Group *group = NULL;
	json_int_t count = 0;
	const char *user;

	int r = read_whom_to_reset(call, &group, &user, error);
	if (r < 0)
		return r;

	/* One row at a time, and in the order in which reports take them. */
	sql_each(call->sql, sql_take_object, rows,
		 "SELECT \"group\", \"user\" FROM charges WHERE $1 IS NULL OR \"user\" = $1"
		 " ORDER BY 1, 2",
		 sql_text(user));
	r = sql_wait(call->sql, error);
	for (size_t i = 0; r >= 0 && i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const char *name = json_text_at(row, "group");

		if (group && !is_within(policy_find_deepest(call->policy, name), group))
			continue;
		sql_do(call->sql,
		       "UPDATE charges SET core_seconds = 0 WHERE \"group\" = $1 AND \"user\" = $2",
		       sql_text(name), sql_text(json_text_at(row, "user")));
		count++;
	}
	if (r < 0)
		return r;
	if (user && count == 0)
		return fail(error, -ENOENT, "%s has no charge in %s. See: cgquota prio", user,
			    group ? group->name : "any group");

	log_info("%s resets the charges of %s in %s", call->peer->label, user ? user : "all users",
		 group ? group->name : "all groups");
	json_object_set_new(reply, "reset", json_integer(count));
	return 0;
}

int post_factor(const Call *call, json_t *reply, Error *error)
{
	double factor = json_number_at(call->arguments, "factor");
	const char *user;

	int r = call_read_name(call, "user", &user, error);
	if (r < 0)
		return r;
	if (!user || factor < USER_FACTOR_MIN || factor > USER_FACTOR_MAX)
		return fail(error, -EINVAL, "A factor needs a user, and is from %g to %d",
			    USER_FACTOR_MIN, USER_FACTOR_MAX);

	sql_do(call->sql,
	       "INSERT INTO factors VALUES ($1, $2) ON CONFLICT (\"user\") DO UPDATE SET factor = $2",
	       sql_text(user), sql_real(factor));
	sql_do(call->sql, "DELETE FROM factors WHERE \"user\" = $1 AND factor = 1", sql_text(user));
	log_info("%s sets the factor of %s to %g", call->peer->label, user, factor);
	return 0;
}
