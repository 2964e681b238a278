/* Adds up each user's decayed charge in each group, and ranks groups and users by it. */
#include "central/query/queries.h"

#include "central/billing/totals.h"
#include "central/store/running.h"
#include "policy/rank/standings.h"

/* A user who has run nothing for this many half-lives has left. */
#define HALF_LIVES_UNTIL_ABSENT 10

typedef struct Factor {
	double value;
	bool has_charge;
} Factor;

/* All that the ranking needs from the database. */
typedef struct Charges {
	const Call *call;
	HalfLives half_lives;
	Map totals;       /* of ChargeTotal, under the names that the jobs were billed to */
	Map factors;      /* of Factor, by user */
	Map silent_nodes; /* a set */
} Charges;

static void charges_clear(Charges *charges)
{
	free(charges->half_lives.list);
	map_clear(&charges->totals);
	map_clear(&charges->factors);
	map_clear(&charges->silent_nodes);
}

#define AUTO_CHARGES __attribute__((cleanup(charges_clear)))

static bool is_long_ago(const Charges *charges, uint64_t usec)
{
	return half_lives_between(&charges->half_lives, usec, charges->call->now_usec) >
	       HALF_LIVES_UNTIL_ABSENT;
}

static void take_factor(void *factors, const SqlRow *row)
{
	MAP_ENSURE(factors, row->at[0].text, Factor)->value = row->at[1].real;
}

static void take_silent_node(void *nodes, const SqlRow *row)
{
	map_add_key(nodes, row->at[0].text);
}

static void take_settled(void *context, const SqlRow *row)
{
	Charges *charges = context;
	uint64_t as_of_usec = (uint64_t)row->at[3].integer;
	uint64_t last_ran_usec = (uint64_t)row->at[4].integer;
	double core_seconds = row->at[2].real * half_lives_decay(&charges->half_lives, as_of_usec,
								 charges->call->now_usec);

	if (core_seconds < CHARGE_MIN_CORE_SECONDS && is_long_ago(charges, last_ran_usec))
		return;

	ChargeTotal *total =
		totals_ensure_charge(&charges->totals, row->at[0].text, row->at[1].text);
	total->core_seconds = core_seconds;
	total->last_ran_usec = last_ran_usec;
}

static void take_running(void *context, const Attempt *job)
{
	Charges *charges = context;
	ChargeTotal *total = totals_add_charge(&charges->totals, job, &charges->half_lives,
					       charges->call->now_usec);

	if (!map_find(&charges->silent_nodes, job->record.node))
		total->running_cores += (double)job->record.cpus;
}

static int charges_load(const Call *call, Charges *charges, Error *error)
{
	*charges = (Charges){ .call = call };
	half_lives_load(call->sql, call->policy, &charges->half_lives);
	sql_each(call->sql, take_factor, &charges->factors, "SELECT \"user\", factor FROM factors");
	sql_each(call->sql, take_silent_node, &charges->silent_nodes,
		 "SELECT name FROM nodes WHERE seen_usec < $1",
		 sql_count(nodes_silent_before_usec(call)));
	sql_each(call->sql, take_settled, charges,
		 "SELECT \"group\", \"user\", core_seconds, as_of_usec, last_ran_usec"
		 " FROM settled_charges");
	return running_for_each(call->sql, END_OF_TIME_USEC, take_running, charges, error);
}

/* The caller frees the list. The users' names in it belong to `charges`. */
static UserStanding *list_users(Charges *charges, size_t *count)
{
	const Policy *policy = charges->call->policy;
	UserStanding *users =
		NEW(UserStanding, map_count(&charges->totals) + map_count(&charges->factors));

	*count = 0;
	MAP_FOREACH (&charges->totals, ChargeTotal, total) {
		Factor *factor = map_find(&charges->factors, total->user);

		if (factor)
			factor->has_charge = true;
		/* The charges of a group that left the policy stay with its parent. */
		users[(*count)++] =
			(UserStanding){ policy_find_deepest(policy, total->group),
					total->user,
					total->core_seconds,
					factor ? factor->value : 1,
					.running_cores = total->running_cores,
					.is_absent = total->running_cores == 0 &&
						     is_long_ago(charges, total->last_ran_usec) };
	}
	/* A factor is listed even before its user has run anything. */
	MAP_FOREACH (&charges->factors, Factor, factor)
		if (!factor->has_charge)
			users[(*count)++] =
				(UserStanding){ policy_root(policy), map_key_of(factor),
						.factor = factor->value, .is_absent = true };
	return users;
}

int get_charges(const Call *call, json_t *reply, Error *error)
{
	json_t *rows = reply_add_array(reply, "rows");
	AUTO_CHARGES Charges charges;
	size_t count;

	int r = charges_load(call, &charges, error);
	if (r < 0)
		return r;

	AUTO_FREE UserStanding *users = list_users(&charges, &count);
	for (const UserStanding *user = users; user < users + count; user++)
		json_array_append_new(rows, json_pack("[ssff]", user->group->name, user->user,
						      user->charge, user->factor));
	return 0;
}

int get_standings(const Call *call, json_t *reply, Error *error)
{
	const Setting *stated_cores = &policy_root(call->policy)->settings[KEY_POOL_CORES];
	uint64_t node_cores = 0;
	AUTO_CHARGES Charges charges;
	size_t count;

	sql_each(call->sql, sql_take_count, &node_cores,
		 "SELECT CAST(sum(cores) AS BIGINT) FROM nodes WHERE seen_usec >= $1",
		 sql_count(nodes_silent_before_usec(call)));
	int r = charges_load(call, &charges, error);
	if (r < 0)
		return r;

	AUTO_FREE UserStanding *users = list_users(&charges, &count);
	AUTO_JSON json_t *view = standings_to_view(
		call->policy, users, count,
		setting_is_written(stated_cores) ? stated_cores->number : (double)node_cores);
	json_object_update(reply, view);
	json_object_set_new(reply, "policy_error",
			    json_pack("s?", error_or_null(call->policy_error)));
	return 0;
}
