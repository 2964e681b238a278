#include "policy/job/admission.h"

#include <errno.h>

#include "common/text.h"

const Group *resolve_accounting_group(const Policy *policy, const char *name, bool *nice)
{
	const char *after_prefix = text_after_any_case(name, NICE_PREFIX);
	AUTO_FREE char *path = string_copy(after_prefix ? after_prefix : name);

	*nice = after_prefix != NULL;

	char *domain = strrchr(path, '@');
	if (domain)
		*domain = '\0';

	char *user = strrchr(path, '.');
	if (!user)
		return policy_root(policy);
	*user = '\0';

	const Group *group = policy_find_deepest(policy, path);
	const char *rest = group->parent
				   ? text_after_any_case(path + strlen(group->name), "." NICE_NAME)
				   : NULL;
	*nice = *nice || (rest && (*rest == '\0' || *rest == '.'));
	return group;
}

int admission_decide(const Policy *policy, const Request *request, UnixGroupLookup lookup,
		     Placement *placement, Error *error)
{
	const Group *group = policy_root(policy);
	char owner[NAME_SIZE];
	bool nice = false;

	*placement = (Placement){ 0 };
	if (request->accounting_group)
		group = resolve_accounting_group(policy, request->accounting_group, &nice);
	else if (request->group && policy_require(policy, request->group, &group, error) < 0)
		return -ENOENT;

	nice = nice || request->nice;
	*placement = (Placement){
		.group = group,
		.nice = nice,
		.limits = limits_for(group, request->requested_runtime_usec),
		.charge_factor = group_setting(group, KEY_CHARGE_FACTOR)->number,
	};
	/* The group's factor still applies, because anyone may call a job nice. */
	if (nice)
		placement->charge_factor *= group_setting(group, KEY_NICE_CHARGE_FACTOR)->number;

	int r = members_include(group_setting(group, KEY_MEMBERS)->members, &request->owner, lookup,
				error);
	if (r > 0)
		return 0;

	owner_format(&request->owner, owner);
	if (r < 0)
		return fail(error, r, "Cannot tell whether %s is a member of group %s. %s", owner,
			    group->name, error->text);
	if (!group->parent)
		return fail(
			error, -EACCES,
			"%s is not a member of the pool: Members= in [Defaults] does not list them.",
			owner);
	return fail(
		error, -EACCES,
		"%s is not a member of group %s. Use another group, or ask the pool's admin to add you.",
		owner, group->name);
}

int admission_check_run_user(const Policy *policy, const Owner *owner, UnixGroupLookup lookup,
			     Error *error)
{
	const Members *allowed = group_setting(policy_root(policy), KEY_RUN_USERS)->members;

	int r = members_include(allowed, owner, lookup, error);
	if (r == 0)
		return fail(
			error, -EACCES,
			"%s may not use cgquota run: RunUsers= in the policy does not list them.",
			owner->name);
	return r < 0 ? r : 0;
}
