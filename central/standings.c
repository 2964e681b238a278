#include "central/standings.h"

#include "policy/rank.h"

typedef struct Charges {
	UserStanding *users;
	size_t count;
	json_t *names; /* owns the users' names */
} Charges;

static void charges_clear(Charges *charges)
{
	free(charges->users);
	json_decref(charges->names);
}

static int read_charges(Store *store, const Policy *policy, Moment moment, Charges *charges,
			Error *error)
{
	AUTO(sqlite3_finalize) sqlite3_stmt *query = NULL;

	int r = database_prepare(
		store_database(store),
		"SELECT \"group\", \"user\", core_seconds * decay(?1 - as_of_usec, ?2) FROM charges",
		&query, error);
	if (r < 0)
		return r;

	sqlite3_bind_int64(query, 1, (int64_t)moment.now_usec);
	sqlite3_bind_int64(query, 2, (int64_t)moment.half_life_usec);
	while ((r = database_step(query, error)) > 0) {
		json_t *name = allocated(json_string_nocheck(database_text(query, 1)));
		UserStanding user = {
			/* The charges of a group that left the policy stay with its parent. */
			.group = policy_find_deepest(policy, database_text(query, 0)),
			.user = json_string_value(name),
			.charge = sqlite3_column_double(query, 2),
		};

		json_array_append_new(charges->names, name);
		APPEND(charges->users, charges->count, user);
	}
	return r;
}

static double part_of(double charge, double total)
{
	return total > 0 ? charge / total : 0;
}

/* Subtree totals. The root's would be the whole pool, so it shows only its own jobs. */
static json_t *view_group(const Group *group, const GroupStanding *standing, double total)
{
	double charge = group->parent ? standing->charge : standing->own_charge;

	return allocated(json_pack("{ss sI sf sf sf}", "name", group->name, "rank",
				   (json_int_t)standing->rank, "pool_share",
				   group_shown_share(group), "usage_share", part_of(charge, total),
				   "decayed_core_seconds", charge));
}

static json_t *view_user(const UserStanding *user, double total)
{
	return allocated(json_pack("{ss ss sI sf sf}", "group", user->group->name, "user",
				   user->user, "rank", (json_int_t)user->rank, "usage_share",
				   part_of(user->charge, total), "decayed_core_seconds",
				   user->charge));
}

int standings_view(Store *store, const Policy *policy, Moment moment, json_t **view, Error *error)
{
	__attribute__((cleanup(charges_clear)))
	Charges charges = { .names = allocated(json_array()) };

	int r = read_charges(store, policy, moment, &charges, error);
	if (r < 0)
		return r;

	AUTO_FREE GroupStanding *standings = rank_standings(policy, charges.users, &charges.count);
	json_t *groups = allocated(json_array());
	json_t *users = allocated(json_array());

	for (size_t i = 0; i < policy->group_count; i++)
		json_array_append_new(
			groups, view_group(policy->groups[i], &standings[i], standings[0].charge));
	for (size_t i = 0; i < charges.count; i++)
		json_array_append_new(users, view_user(&charges.users[i], standings[0].charge));

	*view = allocated(json_pack("{so so so}", "half_life_seconds",
				    json_seconds(moment.half_life_usec), "groups", groups, "users",
				    users));
	return 0;
}
