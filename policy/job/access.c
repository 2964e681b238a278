#include "policy/job/access.h"

/* Returns the members, or NULL if everyone may use the group. */
static const Members *restriction_of(const Group *group, UnixGroupLister lister)
{
	const Members *members = group_setting(group, KEY_MEMBERS)->members;

	if (members->everyone || group_is_observed(group) ||
	    (!lister && members->unix_group_count > 0))
		return NULL;
	return members;
}

static int list_users(const Members *members, UnixGroupLister lister, json_t *names, Error *error)
{
	int r = 0;

	for (size_t i = 0; i < members->user_count; i++)
		json_array_append_new(names, json_string(members->users[i]));
	for (size_t i = 0; r >= 0 && lister && i < members->unix_group_count; i++)
		r = lister(members->unix_groups[i], names, error);
	return r;
}

int access_rules(const Policy *policy, UnixGroupLister lister, json_t **rules, Error *error)
{
	json_t *lists = allocated(json_object()), *groups = allocated(json_object());
	AUTO_JSON json_t *found = allocated(json_pack("{so so}", "lists", lists, "groups", groups));

	for (size_t i = 0; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];
		const Members *restriction = restriction_of(group, lister);
		if (group->parent && restriction == restriction_of(group->parent, lister))
			continue;

		const char *holder = group_setting_holder(group, KEY_MEMBERS)->name;
		json_object_set_new(groups, group->name,
				    restriction ? json_string(holder) : json_null());
		if (!restriction || json_object_get(lists, holder))
			continue;

		json_object_set_new(lists, holder, allocated(json_array()));
		int r = list_users(restriction, lister, json_object_get(lists, holder), error);
		if (r < 0)
			return fail(error, r, "For the members of %s: %s", holder, error->text);
	}
	*rules = TAKE(found);
	return 0;
}
