/* The views of the pool as a whole: its figures, its nodes and its holds. */
#include "central/web/views.h"

#include "central/web/paging.h"
#include "common/text.h"

int view_pool(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	Overview overview;

	int r = snapshot_get_overview(snapshot, call, &overview, error);
	if (r < 0)
		return r;

	json_t *nodes = allocated(json_object());
	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		json_object_set_new(nodes, node_states[i], json_real(overview.nodes[i]));

	const JsonEntry entries[] = {
		{ "version", json_string(VERSION) },
		{ "now", json_seconds(call->now_usec) },
		{ "half_life_seconds", json_seconds(policy_half_life_usec(call->policy)) },
		{ "policy_error", json_pack("s?", error_or_null(call->policy_error)) },
		{ "groups", json_integer((json_int_t)call->policy->group_count - 1) },
		{ "nodes", nodes },
		{ "cores", json_real(overview.cores) },
		{ "running_cores", json_real(overview.running_cores) },
		{ "jobs", json_real(overview.jobs) },
		{ "holds",
		  json_incref(json_object_get(snapshot->parts[PART_HOLD_COUNTS], "rows")) },
		{ "feed", json_incref(json_object_get(snapshot->parts[PART_NODES], "feed")) },
	};
	json_add_entries(reply, entries, COUNT_OF(entries));
	return 0;
}

static void list_nodes_in(Paging *paging, const json_t *nodes, const char *state)
{
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		json_t *node = json_array_get(nodes, i);

		if (text_equal(json_text_at(node, "state"), state) &&
		    (paging_matches_text(paging, json_text_at(node, "name")) ||
		     paging_matches_text(paging, json_text_at(node, "trouble"))) &&
		    paging_count_match(paging))
			json_array_append(paging->rows, node);
	}
}

int view_nodes(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	const char *wanted = json_text_at(call->arguments, "state");
	Paging paging;

	int r = paging_begin(&paging, call, reply, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_NODES, error);
	if (r < 0)
		return r;

	const json_t *nodes = json_object_get(snapshot->parts[PART_NODES], "nodes");
	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		if (!wanted[0] || text_equal(wanted, node_states[i]))
			list_nodes_in(&paging, nodes, node_states[i]);
	paging_end(&paging, reply);
	return 0;
}

static bool is_wanted_hold(const Paging *paging, const Policy *policy, const json_t *hold)
{
	static const char *const searched[] = { "user", "group", "node", "scheduler_job" };

	if (paging->group &&
	    !paging_matches_group(paging, policy_find_deepest(policy, json_text_at(hold, "group"))))
		return false;
	for (size_t i = 0; i < COUNT_OF(searched); i++)
		if (paging_matches_text(paging, json_text_at(hold, searched[i])))
			return true;
	return false;
}

int view_holds(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	Paging paging;

	int r = paging_begin(&paging, call, reply, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_HOLDS, error);
	if (r < 0)
		return r;

	const json_t *rows = json_object_get(snapshot->parts[PART_HOLDS], "rows");
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *hold = json_array_get(rows, i);

		if (is_wanted_hold(&paging, call->policy, hold) && paging_count_match(&paging))
			json_array_append(paging.rows, hold);
	}
	paging_end(&paging, reply);
	return 0;
}
