/* Lists the nodes that report, and works out which of them need attention. */
#include "central/query/queries.h"

#include "common/text.h"
#include "policy/digest.h"
#include "protocol/skew.h"

/* Joins the trouble that the node reports with the trouble that only central can see. */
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

static void add_state(json_t *node, const Call *call, const char *digest)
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

/* This also waits for the queries sent so far. */
static int add_feed_status(const Call *call, json_t *reply, Error *error)
{
	AUTO_JSON json_t *rows = allocated(json_array());

	sql_each(call->sql, sql_take_object, rows,
		 "SELECT holder, trouble, greatest($1 - seen_usec, 0) / 1000000 AS age_seconds,"
		 " CASE WHEN until_usec > $1 THEN 'feeding' ELSE 'stopped' END AS state,"
		 " (SELECT count(*) FROM releases WHERE until_usec > $1) AS releases FROM feed",
		 sql_count(call->now_usec));
	int r = sql_wait(call->sql, error);
	json_object_set_new(reply, "feed", json_pack("O?", json_array_get(rows, 0)));
	return r;
}

int get_nodes(const Call *call, json_t *reply, Error *error)
{
	json_t *nodes = reply_add_array(reply, "nodes");
	char digest[POLICY_DIGEST_SIZE];

	sql_each(
		call->sql, sql_take_object, nodes,
		"SELECT name, version, policy, trouble, cores, jobs, set_aside, unbilled, stray_seconds,"
		" skew_seconds, seen_usec, duplicate_usec FROM nodes ORDER BY name");
	int r = add_feed_status(call, reply, error);
	if (r < 0)
		return r;

	policy_digest(call->policy, digest);
	json_object_set_new(reply, "policy", json_string(digest));
	json_object_set_new(reply, "policy_error",
			    json_pack("s?", error_or_null(call->policy_error)));
	json_object_set_new(reply, "skew_seconds", json_integer(call->skew_seconds));
	for (size_t i = 0; i < json_array_size(nodes); i++)
		add_state(json_array_get(nodes, i), call, digest);
	return 0;
}
