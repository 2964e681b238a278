#include "central/api/admin.h"

#include <errno.h>

#include "central/billing/billing.h"
#include "common/log.h"
#include "common/text.h"
#include "policy/rank/rank.h"

typedef struct Reset {
	const Call *call;
	const Group *group; /* NULL for all groups */
	const char *user;   /* NULL for all users */
	Map charges;        /* of ChargeTotal, for each group and user that is to be reset */
	Map nodes;          /* the set of nodes that run their jobs */
} Reset;

static void reset_clear(Reset *reset)
{
	map_clear(&reset->charges);
	map_clear(&reset->nodes);
}

static int read_selection(const Call *call, const Group **group, const char **user, Error *error)
{
	bool all = json_is_true(json_object_get(call->arguments, "all"));
	const char *group_name;

	int r = call_read_name(call, "group", &group_name, error);
	if (r >= 0)
		r = call_read_name(call, "user", user, error);
	if (r < 0)
		return r;
	if (all == (group_name || *user))
		return fail(
			error, -EINVAL,
			"Say what to reset: either \"all\", or a \"group\", a \"user\" or both");
	return group_name ? policy_require(call->policy, group_name, group, error) : 0;
}

static bool is_selected(const Reset *reset, const char *group, const char *user)
{
	return (!reset->user || text_equal(user, reset->user)) &&
	       (!reset->group ||
		group_is_within(policy_find_deepest(reset->call->policy, group), reset->group));
}

static void take_settled(void *context, const SqlRow *row)
{
	Reset *reset = context;

	if (is_selected(reset, row->at[0].text, row->at[1].text))
		totals_ensure_charge(&reset->charges, row->at[0].text, row->at[1].text);
}

static void take_running(void *context, const Attempt *job)
{
	const Record *record = &job->record;
	Reset *reset = context;

	if (!is_selected(reset, record->group, record->user))
		return;
	totals_ensure_charge(&reset->charges, record->group, record->user);
	map_add_key(&reset->nodes, record->node);
}

static int reset_node(const Reset *reset, const char *node, Error *error)
{
	AUTO_NODE_JOBS NodeJobs jobs;

	int r = node_jobs_load(reset->call->sql, node, &jobs, error);
	if (r < 0)
		return r;

	for (Attempt **job = jobs.attempts; job < jobs.attempts + jobs.count; job++)
		if (is_selected(reset, (*job)->record.group, (*job)->record.user))
			(*job)->unsettled_core_seconds = 0;
	jobs.changed = true;
	node_jobs_save(reset->call->sql, &jobs);
	return 0;
}

int post_reset(const Call *call, json_t *reply, Error *error)
{
	__attribute__((cleanup(reset_clear))) Reset reset = { .call = call };

	int r = read_selection(call, &reset.group, &reset.user, error);
	if (r < 0)
		return r;

	sql_lock(call->sql, ALL_NODES);
	sql_each(call->sql, take_settled, &reset,
		 "SELECT \"group\", \"user\" FROM settled_charges");
	r = running_for_each(call->sql, END_OF_TIME_USEC, take_running, &reset, error);
	for (void *node = map_first(&reset.nodes); r >= 0 && node; node = map_next(node))
		r = reset_node(&reset, map_key_of(node), error);
	if (r < 0)
		return r;
	if (reset.user && map_count(&reset.charges) == 0)
		return fail(error, -ENOENT, "%s has no charge in %s. See: cgquota prio", reset.user,
			    reset.group ? reset.group->name : "any group");

	MAP_FOREACH (&reset.charges, ChargeTotal, total)
		sql_do(call->sql,
		       "UPDATE settled_charges SET core_seconds = 0"
		       " WHERE \"group\" = $1 AND \"user\" = $2",
		       sql_text(total->group), sql_text(total->user));
	log_info("%s resets the charges of %s in %s", call->peer->label,
		 reset.user ? reset.user : "all users",
		 reset.group ? reset.group->name : "all groups");
	json_object_set_new(reply, "reset", json_integer((json_int_t)map_count(&reset.charges)));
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
		return fail(error, -EINVAL, "Give a user, and a factor from %g to %d",
			    USER_FACTOR_MIN, USER_FACTOR_MAX);

	sql_do(call->sql,
	       "INSERT INTO factors VALUES ($1, $2) ON CONFLICT (\"user\") DO UPDATE SET factor = $2",
	       sql_text(user), sql_real(factor));
	sql_do(call->sql, "DELETE FROM factors WHERE \"user\" = $1 AND factor = 1", sql_text(user));
	log_info("%s sets the factor of %s to %g", call->peer->label, user, factor);
	return 0;
}

/* Returns 1 if the node had running jobs, and 0 if it had none. */
static int end_jobs_as_lost(const Call *call, const char *node, Error *error)
{
	AUTO_BILLING Billing billing;
	AUTO_NODE_JOBS NodeJobs jobs = { 0 };

	int r = billing_begin(&billing, call->sql, call->policy, call->now_usec, error);
	if (r >= 0)
		r = node_jobs_load(call->sql, node, &jobs, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < jobs.count; i++)
		billing_end_as_lost(&billing, &jobs, jobs.attempts[i]);
	node_jobs_save(call->sql, &jobs);
	billing_write(&billing);
	return jobs.changed;
}

int post_forget(const Call *call, json_t *reply, Error *error)
{
	uint64_t found = false;
	const char *node;

	int r = call_read_name(call, "node", &node, error);
	if (r < 0 || !node)
		return r < 0 ? r : fail(error, -EINVAL, "\"node\" is missing");

	running_lock_nodes(call->sql, &node, 1);
	sql_each(call->sql, sql_take_count, &found, "DELETE FROM nodes WHERE name = $1 RETURNING 1",
		 sql_text(node));
	r = end_jobs_as_lost(call, node, error);
	if (r < 0)
		return r;
	if (!found && r == 0)
		return fail(error, -ENOENT, "No node %s has reported. See: cgquota nodes", node);

	log_info("%s forgets the node %s", call->peer->label, node);
	return 0;
}
