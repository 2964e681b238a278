/* The views of groups and their users. */
#include "central/web/views.h"

#include <errno.h>
#include <math.h>

#include "central/web/paging.h"
#include "common/text.h"

static json_t *row_of(const Snapshot *snapshot, const Group *group)
{
	return json_array_get(json_object_get(snapshot->parts[PART_STANDINGS], "groups"),
			      group->index);
}

/* In tree order a group's descendants follow it. */
static size_t count_descendants(const Policy *policy, const Group *top)
{
	size_t end = top->index + 1;

	while (end < policy->group_count && group_is_within(policy->groups[end], top))
		end++;
	return end - top->index - 1;
}

/* The groups of a subtree have consecutive ranks, and the top group need not have the first. */
static double first_rank(const Policy *policy, const Snapshot *snapshot, const Group *top)
{
	size_t last = top->index + count_descendants(policy, top);
	double first = INFINITY;

	for (size_t i = top->index; i <= last; i++)
		first = fmin(first, json_number_at(row_of(snapshot, policy->groups[i]), "rank"));
	return first;
}

static json_t *group_to_json(const Policy *policy, const Snapshot *snapshot, const Group *group)
{
	json_t *row = allocated(json_copy(row_of(snapshot, group)));

	json_object_set_new(row, "first_rank", json_real(first_rank(policy, snapshot, group)));
	json_object_set_new(row, "descendants",
			    json_integer((json_int_t)count_descendants(policy, group)));
	return row;
}

/* The root stands for the jobs in no group, and so is listed beside its children. */
static bool is_listed(const Paging *paging, const Group *group)
{
	if (paging->search)
		return paging_matches_text(paging, group->name);
	return paging->group ? group->parent == paging->group : group->depth <= 1;
}

static double key_by_use(const json_t *row)
{
	return -json_number_at(row, "usage_share");
}

static double key_of(const Call *call, const Snapshot *snapshot, const Group *group)
{
	const char *order = json_text_at(call->arguments, "order");

	if (text_equal(order, "use"))
		return key_by_use(row_of(snapshot, group));
	return text_equal(order, "name") ? 0 : first_rank(call->policy, snapshot, group);
}

int view_groups(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	const Group *around = policy_find(call->policy, json_text_at(call->arguments, "around"));
	AUTO_FREE SortItem *found = NULL;
	size_t count = 0;
	Paging paging;

	int r = paging_begin(&paging, call, reply, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_STANDINGS, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < call->policy->group_count; i++) {
		const Group *group = call->policy->groups[i];

		if (is_listed(&paging, group))
			APPEND(found, count, ((SortItem){ key_of(call, snapshot, group), i }));
	}
	sort_by_key(found, count);

	for (size_t i = 0; around && i < count; i++)
		if (found[i].index == around->index)
			paging.offset = i - i % paging.limit;
	for (size_t i = 0; i < count; i++)
		if (paging_count_match(&paging))
			json_array_append_new(paging.rows,
					      group_to_json(call->policy, snapshot,
							    call->policy->groups[found[i].index]));
	paging_end(&paging, reply);
	return 0;
}

int view_group(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	json_t *path = reply_add_array(reply, "path");
	const Group *group;

	int r = call_read_group(call, "group", &group, error);
	if (r < 0 || !group)
		return r < 0 ? r : fail(error, -EINVAL, "\"group\" is missing");
	r = snapshot_refresh(snapshot, call, PART_STANDINGS, error);
	if (r < 0)
		return r;

	do
		json_array_insert_new(path, 0, group_to_json(call->policy, snapshot, group));
	while (group->depth > 1 && (group = group->parent));
	return 0;
}

int view_users(const Call *call, Snapshot *snapshot, json_t *reply, Error *error)
{
	AUTO_FREE SortItem *found = NULL;
	size_t count = 0;
	Paging paging;

	int r = paging_begin(&paging, call, reply, error);
	if (r >= 0)
		r = snapshot_refresh(snapshot, call, PART_STANDINGS, error);
	if (r < 0)
		return r;

	const json_t *users = json_object_get(snapshot->parts[PART_STANDINGS], "users");
	for (size_t i = 0; i < json_array_size(users); i++) {
		const json_t *user = json_array_get(users, i);

		if (paging_matches_text(&paging, json_text_at(user, "user")) &&
		    paging_matches_group(&paging,
					 policy_find(call->policy, json_text_at(user, "group"))))
			APPEND(found, count, ((SortItem){ key_by_use(user), i }));
	}
	sort_by_key(found, count);

	for (size_t i = 0; i < count; i++)
		if (paging_count_match(&paging))
			json_array_append(paging.rows, json_array_get(users, found[i].index));
	paging_end(&paging, reply);
	return 0;
}
