#include "policy/access.h"

/* NULL if nobody is turned away. */
static const Members *gate_of(const Group *group, UnixGroupLister lister)
{
	const Members *members = group_setting(group, KEY_MEMBERS)->members;

	if (members->everyone || group_setting(group, KEY_MODE)->flag ||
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
	AUTO_JSON json_t *found = allocated(json_object());

	for (size_t i = 0; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];
		const Members *gate = gate_of(group, lister);
		if (group->parent && gate == gate_of(group->parent, lister))
			continue;

		json_t *names = gate ? allocated(json_array()) : json_null();
		json_object_set_new(found, group->name, names);
		int r = gate ? list_users(gate, lister, names, error) : 0;
		if (r < 0)
			return r;
	}
	*rules = TAKE(found);
	return 0;
}
