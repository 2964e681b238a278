#include "central/nodes.h"

#include <errno.h>

#include "central/books.h"
#include "central/feed.h"
#include "common/log.h"
#include "common/text.h"
#include "policy/digest.h"

void nodes_note_report(const Call *call, const NodeStatus *node, size_t set_aside)
{
	sql_do(call->sql,
	       "INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (name)"
	       " DO UPDATE SET version = $2, policy = $3, trouble = $4, cores = $5, jobs = $6,"
	       " set_aside = nodes.set_aside + $7, seen_usec = $8, stray_seconds = $9",
	       sql_text(node->name), sql_text(node->version), sql_text(node->policy),
	       sql_text(node->trouble), sql_count(node->cores), sql_count(node->jobs),
	       sql_count(set_aside), sql_count(call->now_usec), sql_count(node->stray_seconds));
}

static void judge_node(json_t *node, const Call *call, const char *digest)
{
	uint64_t seen_usec = json_count_at(node, "seen_usec");
	bool silent = seen_usec < nodes_silent_before_usec(call);
	bool differs = !text_equal(json_text_at(node, "policy"), digest);
	const char *state = json_text_at(node, "trouble")[0] ? "troubled" : "ok";
	const JsonEntry entries[] = {
		{ "state", json_string(silent    ? "silent"
				       : differs ? "other policy"
						 : state) },
		{ "silent", json_boolean(silent) },
		{ "policy_differs", json_boolean(differs) },
		{ "report_age_seconds",
		  json_integer((json_int_t)(usec_sub(call->now_usec, seen_usec) / USEC_PER_SEC)) },
	};

	json_object_del(node, "seen_usec");
	json_add_entries(node, entries, COUNT_OF(entries));
}

int get_nodes(const Call *call, json_t *reply, Error *error)
{
	json_t *nodes = reply_add_array(reply, "nodes");
	char digest[POLICY_DIGEST_SIZE];

	sql_each(call->sql, sql_take_object, nodes, "SELECT * FROM nodes ORDER BY name");
	int r = feed_add_status(call, reply, error);
	if (r < 0)
		return r;

	policy_digest(call->policy, digest);
	json_object_set_new(reply, "policy", json_string(digest));
	for (size_t i = 0; i < json_array_size(nodes); i++)
		judge_node(json_array_get(nodes, i), call, digest);
	return 0;
}

/* Returns whether the node had any. */
static int lose_jobs(const Call *call, const char *node, Error *error)
{
	AUTO_BOOKS Books books = { .call = call };
	AUTO_ROSTER Roster roster;

	int r = roster_load(call->sql, node, &roster, error);
	if (r < 0)
		return r;

	books_lose_others(&books, &roster, "");
	roster_save(call->sql, &roster);
	books_close(&books);
	return roster.changed;
}

int post_forget(const Call *call, json_t *reply, Error *error)
{
	uint64_t found = false;
	const char *node;

	int r = call_read_name(call, "node", &node, error);
	if (r < 0 || !node)
		return r < 0 ? r : fail(error, -EINVAL, "\"node\" is missing");

	books_lock_nodes(call->sql, &node, 1);
	sql_each(call->sql, sql_take_count, &found, "DELETE FROM nodes WHERE name = $1 RETURNING 1",
		 sql_text(node));
	r = lose_jobs(call, node, error);
	if (r < 0)
		return r;
	if (!found && r == 0)
		return fail(error, -ENOENT, "No node %s has reported. See: cgquota nodes", node);

	log_info("%s forgets the node %s", call->peer->label, node);
	return 0;
}
