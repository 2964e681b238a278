#include "central/query/nodes.h"

#include <errno.h>

#include "central/api/feed.h"
#include "central/store/billing.h"
#include "common/log.h"
#include "common/text.h"
#include "policy/digest.h"
#include "protocol/skew.h"

/* If another boot has reported under this name since this one began, it is another machine. */
void nodes_note_report(const Call *call, const NodeStatus *node, uint64_t booted_usec,
		       size_t set_aside)
{
	SqlValue skew = { SQL_INTEGER, node->date_usec == 0,
			  .integer = skew_seconds(node->date_usec, call->now_usec) };

	sql_do(call->sql,
	       "INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, $11, $12)"
	       " ON CONFLICT (name) DO UPDATE SET version = $2, policy = $3, trouble = $4, cores = $5,"
	       " jobs = $6, set_aside = nodes.set_aside + $7, seen_usec = $8, stray_seconds = $9,"
	       " boot = $10, unbilled = $11, skew_seconds = $12, duplicate_usec ="
	       "  CASE WHEN nodes.boot NOT IN ('', $10) AND nodes.seen_usec > $13"
	       "  THEN $8 ELSE nodes.duplicate_usec END",
	       sql_text(node->name), sql_text(node->version), sql_text(node->policy),
	       sql_text(node->trouble), sql_count(node->cores), sql_count(node->jobs),
	       sql_count(set_aside), sql_count(call->now_usec), sql_count(node->stray_seconds),
	       sql_text(node->boot), sql_count(node->unbilled), skew, sql_count(booted_usec));
}

/* What the node says of itself, and what only central can see. */
static Error describe_trouble(const json_t *node, bool is_duplicate)
{
	Error skew = skew_describe("the node",
				   json_integer_value(json_object_get(node, "skew_seconds")));
	size_t unbilled = json_count_at(node, "unbilled");
	Error trouble = { "" };

	if (is_duplicate)
		error_append_sentence(&trouble, "Two machines report under this name.");
	if (unbilled > 0)
		error_append_sentence(
			&trouble,
			"Central has refused %zu record%s. See: cgquota usage --set-aside",
			unbilled, plural_s(unbilled));
	error_append_sentence(&trouble, "%s", json_text_at(node, "trouble"));
	error_append_sentence(&trouble, "%s", skew.text);
	return trouble;
}

static void judge_node(json_t *node, const Call *call, const char *digest)
{
	uint64_t seen_usec = json_count_at(node, "seen_usec");
	bool silent = seen_usec < nodes_silent_before_usec(call);
	bool is_duplicate = json_count_at(node, "duplicate_usec") > nodes_silent_before_usec(call);
	bool differs = !text_equal(json_text_at(node, "policy"), digest);
	Error trouble = describe_trouble(node, is_duplicate);
	const char *state = trouble.text[0] ? "troubled" : "ok";
	const JsonEntry entries[] = {
		{ "state", json_string(silent    ? "silent"
				       : differs ? "other policy"
						 : state) },
		{ "trouble", json_string(trouble.text) },
		{ "silent", json_boolean(silent) },
		{ "duplicate", json_boolean(is_duplicate) },
		{ "policy_differs", json_boolean(differs) },
		{ "report_age_seconds",
		  json_integer((json_int_t)(usec_sub(call->now_usec, seen_usec) / USEC_PER_SEC)) },
	};

	json_object_del(node, "seen_usec");
	json_object_del(node, "duplicate_usec");
	json_add_entries(node, entries, COUNT_OF(entries));
}

int get_nodes(const Call *call, json_t *reply, Error *error)
{
	json_t *nodes = reply_add_array(reply, "nodes");
	char digest[POLICY_DIGEST_SIZE];

	sql_each(
		call->sql, sql_take_object, nodes,
		"SELECT name, version, policy, trouble, cores, jobs, set_aside, unbilled, stray_seconds,"
		" skew_seconds, seen_usec, duplicate_usec FROM nodes ORDER BY name");
	int r = feed_add_status(call, reply, error);
	if (r < 0)
		return r;

	policy_digest(call->policy, digest);
	json_object_set_new(reply, "policy", json_string(digest));
	json_object_set_new(reply, "policy_error",
			    json_pack("s?", error_or_null(call->policy_error)));
	json_object_set_new(reply, "skew_seconds", json_integer(call->skew_seconds));
	for (size_t i = 0; i < json_array_size(nodes); i++)
		judge_node(json_array_get(nodes, i), call, digest);
	return 0;
}

/* Returns whether the node had any. */
static int lose_jobs(const Call *call, const char *node, Error *error)
{
	AUTO_BOOKS Books books;
	AUTO_ROSTER Roster roster = { 0 };

	int r = books_open(&books, call, error);
	if (r >= 0)
		r = roster_load(call->sql, node, &roster, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < roster.count; i++)
		books_lose(&books, &roster, roster.attempts[i]);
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
