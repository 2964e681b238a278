#include "central/web/overview.h"

#include "central/web/snapshot.h"
#include "common/text.h"

const char *const node_states[NODE_STATE_COUNT] = { "silent", "troubled", "other policy", "ok" };

static void count_node(Census *census, const json_t *node)
{
	for (size_t i = 0; i < NODE_STATE_COUNT; i++)
		census->nodes[i] += text_equal(json_text_at(node, "state"), node_states[i]);
	census->set_aside += json_number_at(node, "set_aside");
	census->unbilled += json_number_at(node, "unbilled");
	if (json_is_true(json_object_get(node, "silent")))
		return;

	census->cores += json_number_at(node, "cores");
	census->jobs += json_number_at(node, "jobs");
}

int census_take(const Call *call, Census *census, Error *error)
{
	*census = (Census){ 0 };

	int r = snapshot_get(call, PART_STANDINGS, &census->standings, error);
	if (r >= 0)
		r = snapshot_get(call, PART_NODES, &census->node_list, error);
	if (r >= 0)
		r = snapshot_get(call, PART_HOLD_COUNTS, &census->hold_counts, error);
	if (r < 0)
		return r;

	const json_t *nodes = json_object_get(census->node_list, "nodes");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		count_node(census, json_array_get(nodes, i));

	const json_t *groups = json_object_get(census->standings, "groups");
	for (size_t i = 0; i < call->policy->group_count; i++)
		if (call->policy->groups[i]->depth <= 1)
			census->running_cores +=
				json_number_at(json_array_get(groups, i), "running_cores");
	return 0;
}
