#include "central/web/view_pool.h"

#include "central/web/overview.h"
#include "central/web/paging.h"
#include "central/web/snapshot.h"
#include "common/text.h"

int get_page_pool(const Call *call, json_t *reply, Error *error)
{
	Census census;

	int r = census_take(call, &census, error);
	if (r < 0)
		return r;

	json_t *nodes = allocated(json_object());
	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		json_object_set_new(nodes, node_states[i], json_real(census.nodes[i]));

	const JsonEntry entries[] = {
		{ "version", json_string(VERSION) },
		{ "now", json_seconds(call->now_usec) },
		{ "half_life_seconds", json_seconds(policy_half_life_usec(call->policy)) },
		{ "policy_error", json_pack("s?", error_or_null(call->policy_error)) },
		{ "groups", json_integer((json_int_t)call->policy->group_count - 1) },
		{ "nodes", nodes },
		{ "cores", json_real(census.cores) },
		{ "running_cores", json_real(census.running_cores) },
		{ "jobs", json_real(census.jobs) },
		{ "holds", json_incref(json_object_get(census.hold_counts, "rows")) },
		{ "feed", json_incref(json_object_get(census.node_list, "feed")) },
	};
	json_add_entries(reply, entries, COUNT_OF(entries));
	return 0;
}

static void list_nodes_in(Excerpt *excerpt, const json_t *nodes, const char *state)
{
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		json_t *node = json_array_get(nodes, i);

		if (text_equal(json_text_at(node, "state"), state) &&
		    (excerpt_finds(excerpt, json_text_at(node, "name")) ||
		     excerpt_finds(excerpt, json_text_at(node, "trouble"))) &&
		    excerpt_counts(excerpt))
			json_array_append(excerpt->rows, node);
	}
}

int get_page_nodes(const Call *call, json_t *reply, Error *error)
{
	const char *wanted = json_text_at(call->arguments, "state");
	json_t *node_list;
	Excerpt excerpt;

	int r = excerpt_begin(&excerpt, call, reply, error);
	if (r >= 0)
		r = snapshot_get(call, PART_NODES, &node_list, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		if (!wanted[0] || text_equal(wanted, node_states[i]))
			list_nodes_in(&excerpt, json_object_get(node_list, "nodes"),
				      node_states[i]);
	excerpt_end(&excerpt, reply);
	return 0;
}

static bool is_wanted_hold(const Excerpt *excerpt, const Policy *policy, const json_t *hold)
{
	static const char *const searched[] = { "user", "group", "node", "scheduler_job" };

	if (excerpt->group &&
	    !excerpt_covers(excerpt, policy_find_deepest(policy, json_text_at(hold, "group"))))
		return false;
	for (size_t i = 0; i < COUNT_OF(searched); i++)
		if (excerpt_finds(excerpt, json_text_at(hold, searched[i])))
			return true;
	return false;
}

int get_page_holds(const Call *call, json_t *reply, Error *error)
{
	Excerpt excerpt;
	json_t *holds;

	int r = excerpt_begin(&excerpt, call, reply, error);
	if (r >= 0)
		r = snapshot_get(call, PART_HOLDS, &holds, error);
	if (r < 0)
		return r;

	const json_t *rows = json_object_get(holds, "rows");
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *hold = json_array_get(rows, i);

		if (is_wanted_hold(&excerpt, call->policy, hold) && excerpt_counts(&excerpt))
			json_array_append(excerpt.rows, hold);
	}
	excerpt_end(&excerpt, reply);
	return 0;
}
