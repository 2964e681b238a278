#include "central/api/admin.h"

#include <errno.h>

#include "central/store/billing.h"
#include "common/log.h"
#include "common/text.h"

typedef struct Reset {
	const Call *call;
	const Group *group; /* NULL for any, as is the user */
	const char *user;
	Tally charges; /* a line for each group and user that it is for */
	Tally nodes;   /* and for each node that runs a job of theirs */
} Reset;

static void reset_clear(Reset *reset)
{
	tally_clear(&reset->charges);
	tally_clear(&reset->nodes);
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

static bool is_for(const Reset *reset, const char *group, const char *user)
{
	return (!reset->user || text_equal(user, reset->user)) &&
	       (!reset->group ||
		group_is_within(policy_find_deepest(reset->call->policy, group), reset->group));
}

static void take_settled(void *context, const SqlRow *row)
{
	Reset *reset = context;

	if (is_for(reset, row->at[0].text, row->at[1].text))
		tally_add(&reset->charges,
			  &(TallyLine){ row->at[0].text, .name = row->at[1].text });
}

static void take_running(void *context, const Attempt *job)
{
	const Record *record = &job->record;
	Reset *reset = context;

	if (!is_for(reset, record->group, record->user))
		return;
	tally_add(&reset->charges, &(TallyLine){ record->group, .name = record->user });
	tally_add(&reset->nodes, &(TallyLine){ "", .name = record->node });
}

static int reset_node(const Reset *reset, const char *node, Error *error)
{
	AUTO_ROSTER Roster roster;

	int r = roster_load(reset->call->sql, node, &roster, error);
	if (r < 0)
		return r;

	for (Attempt **job = roster.attempts; job < roster.attempts + roster.count; job++)
		if (is_for(reset, (*job)->record.group, (*job)->record.user))
			(*job)->unsettled_core_seconds = 0;
	roster.changed = true;
	roster_save(reset->call->sql, &roster);
	return 0;
}

int post_reset(const Call *call, json_t *reply, Error *error)
{
	__attribute__((cleanup(reset_clear))) Reset reset = { .call = call };

	int r = read_whom_to_reset(call, &reset.group, &reset.user, error);
	if (r < 0)
		return r;

	books_lock_all(call->sql);
	sql_each(call->sql, take_settled, &reset,
		 "SELECT \"group\", \"user\" FROM settled_charges");
	r = running_each(call->sql, END_OF_TIME_USEC, take_running, &reset, error);
	for (size_t i = 0; r >= 0 && i < reset.nodes.count; i++)
		r = reset_node(&reset, reset.nodes.lines[i].name, error);
	if (r < 0)
		return r;
	if (reset.user && reset.charges.count == 0)
		return fail(error, -ENOENT, "%s has no charge in %s. See: cgquota prio", reset.user,
			    reset.group ? reset.group->name : "any group");

	for (size_t i = 0; i < reset.charges.count; i++)
		sql_do(call->sql,
		       "UPDATE settled_charges SET core_seconds = 0"
		       " WHERE \"group\" = $1 AND \"user\" = $2",
		       sql_text(reset.charges.lines[i].heading),
		       sql_text(reset.charges.lines[i].name));
	log_info("%s resets the charges of %s in %s", call->peer->label,
		 reset.user ? reset.user : "all users",
		 reset.group ? reset.group->name : "all groups");
	json_object_set_new(reply, "reset", json_integer((json_int_t)reset.charges.count));
	return 0;
}
