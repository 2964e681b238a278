#include "policy/rank/standings.h"

#include <math.h>

#include "common/text.h"

typedef struct GroupTotals {
	double running_cores; /* of the subtree */
	double own_running_cores;
	double user_weight; /* the sum of 1 / factor over the users who are there */
	const Group *capped_by;
} GroupTotals;

typedef struct ViewContext {
	const GroupStanding *standings;
	const GroupTotals *totals;
	double total_charge;
} ViewContext;

static GroupTotals *sum_groups(const Policy *policy, const UserStanding *users, size_t user_count,
			       double pool_cores)
{
	GroupTotals *totals = NEW(GroupTotals, policy->group_count);

	for (size_t i = 0; i < user_count; i++) {
		const UserStanding *user = &users[i];

		totals[user->group->index].user_weight += user->is_absent ? 0 : 1 / user->factor;
		totals[user->group->index].own_running_cores += user->running_cores;
		for (const Group *group = user->group; group; group = group->parent)
			totals[group->index].running_cores += user->running_cores;
	}
	for (size_t i = 1; i < policy->group_count && pool_cores > 0; i++) {
		const Group *group = policy->groups[i];
		bool full = !group_accepts_surplus(group) &&
			    totals[i].running_cores + 1 > group->pool_share * pool_cores + 1e-6;

		totals[i].capped_by = full ? group : totals[group->parent->index].capped_by;
	}
	return totals;
}

static double use_of(const ViewContext *context, double charge)
{
	return context->total_charge > 0 ? charge / context->total_charge : 0;
}

/* Use over share, so 1 is on target. NAN without a share. */
static double standing_of(const ViewContext *context, double charge, double share)
{
	return share > 0 ? use_of(context, charge) / share : NAN;
}

static double group_standing(const ViewContext *context, const Group *group, bool own_jobs)
{
	const GroupStanding *standing = &context->standings[group->index];

	return own_jobs ? standing_of(context, standing->own_charge, group->own_share)
			: standing_of(context, standing->charge, group->pool_share);
}

static char *explain_group(const ViewContext *context, const Group *group, double standing)
{
	const Group *ahead = context->standings[group->index].behind;

	if (!ahead && group->depth > 1)
		return string_format("first in %s, but after the groups that rank before %s",
				     group->parent->name, group->parent->name);
	if (!ahead)
		return string_copy("first: no sibling has used less of its share");
	if (isnan(standing))
		return string_copy("no quota, so after all siblings that have one");

	bool own_jobs = ahead == group->parent;
	const char *whose = own_jobs && ahead->parent ? "the own jobs of " : "";
	double theirs = group_standing(context, ahead, own_jobs);
	if (theirs >= standing)
		return string_format("level with %s%s, and after it by name", whose, ahead->name);

	AUTO_FREE char *more = string_format("%.2f", standing);
	AUTO_FREE char *less = string_format("%.2f", theirs);
	if (text_equal(more, less))
		return string_format("has used %s times its share, and %s%s slightly less", more,
				     whose, ahead->name);
	return string_format("has used %s times its share, and %s%s only %s", more, whose,
			     ahead->name, less);
}

static char *explain_user(const UserStanding *user, const UserStanding *ahead)
{
	if (!ahead)
		return string_copy("first in the group");
	if (ahead->charge < user->charge)
		return string_format("has used more than %s", ahead->user);
	if (ahead->factor < user->factor)
		return string_format("has a higher factor than %s", ahead->user);
	return string_format("level with %s, and after it by name", ahead->user);
}

typedef struct Row {
	size_t rank;
	double share, charge, standing, running_cores;
	const Group *capped_by;
} Row;

/* Adds to `view` what groups and users both have. */
static json_t *finish_row(const ViewContext *context, json_t *view, const Row *row,
			  const char *reason)
{
	const JsonEntry entries[] = {
		{ "rank", json_integer((json_int_t)row->rank) },
		{ "pool_share", json_real(row->share) },
		{ "usage_share", json_real(use_of(context, row->charge)) },
		{ "standing", isfinite(row->standing) ? json_real(row->standing) : json_null() },
		{ "decayed_core_seconds", json_real(row->charge) },
		{ "running_cores", json_real(row->running_cores) },
		{ "capped_by", row->capped_by ? json_string(row->capped_by->name) : json_null() },
		{ "reason", json_string_nocheck(reason) },
	};

	return json_add_entries(allocated(view), entries, COUNT_OF(entries));
}

/* Subtree totals. The root's would be the whole pool, so it shows only its own jobs. */
static json_t *view_group(const ViewContext *context, const Group *group)
{
	const GroupStanding *standing = &context->standings[group->index];
	const GroupTotals *total = &context->totals[group->index];
	Row row = {
		.rank = standing->rank,
		.share = group_shown_share(group),
		.charge = group->parent ? standing->charge : standing->own_charge,
		.standing = group_standing(context, group, !group->parent),
		.running_cores = group->parent ? total->running_cores : total->own_running_cores,
		.capped_by = total->capped_by,
	};
	AUTO_FREE char *reason = explain_group(context, group, row.standing);

	return finish_row(context, json_pack("{ss}", "name", group->name), &row, reason);
}

static json_t *view_user(const ViewContext *context, const UserStanding *user,
			 const UserStanding *ahead)
{
	const GroupTotals *total = &context->totals[user->group->index];
	/* An absent user's is what it would be on arrival. */
	double weight = total->user_weight + (user->is_absent ? 1 / user->factor : 0);
	double share = user->group->own_share / user->factor / weight;
	Row row = {
		.rank = user->rank,
		.share = share,
		.charge = user->charge,
		.standing = standing_of(context, user->charge, share),
		.running_cores = user->running_cores,
		.capped_by = total->capped_by,
	};
	AUTO_FREE char *reason = explain_user(user, ahead);

	return finish_row(context,
			  json_pack("{ss ss sf}", "group", user->group->name, "user", user->user,
				    "factor", user->factor),
			  &row, reason);
}

json_t *standings_each_user(const Policy *policy, UserStanding *users, size_t user_count,
			    double pool_cores, UserRowHandler *handle, void *context)
{
	AUTO_FREE GroupStanding *standings = rank_standings(policy, users, &user_count);
	AUTO_FREE GroupTotals *totals = sum_groups(policy, users, user_count, pool_cores);
	const ViewContext shared = { standings, totals, standings[0].charge };
	json_t *group_rows = allocated(json_array());

	for (size_t i = 0; i < policy->group_count; i++)
		json_array_append_new(group_rows, view_group(&shared, policy->groups[i]));

	json_t *view = allocated(json_pack("{so so}", "half_life_seconds",
					   json_seconds(policy_half_life_usec(policy)), "groups",
					   group_rows));
	for (size_t i = 0; i < user_count; i++) {
		bool follows = i > 0 && users[i - 1].group == users[i].group;
		AUTO_JSON json_t *row =
			view_user(&shared, &users[i], follows ? &users[i - 1] : NULL);

		handle(context, view, row);
	}
	return view;
}

static void keep_row(void *rows, json_t *view, json_t *row)
{
	json_array_append(rows, row);
}

json_t *standings_to_view(const Policy *policy, UserStanding *users, size_t user_count,
			  double pool_cores)
{
	json_t *rows = allocated(json_array());
	json_t *view = standings_each_user(policy, users, user_count, pool_cores, keep_row, rows);

	json_object_set_new(view, "users", rows);
	return view;
}
