#include "policy/policy.h"

#include <ctype.h>
#include <errno.h>

#include "common/text.h"

#define STRINGIFY(number) #number
#define DIGITS_OF(macro) STRINGIFY(macro)

Policy *policy_ref(Policy *policy)
{
	policy->references++;
	return policy;
}

void policy_unref(Policy *policy)
{
	if (!policy || --policy->references > 0)
		return;

	for (size_t i = 0; i < policy->group_count; i++) {
		for (Key key = 0; key < KEY_COUNT; key++)
			setting_clear(&policy->groups[i]->settings[key]);
		free(policy->groups[i]->name);
		free(policy->groups[i]);
	}
	for (size_t i = 0; i < policy->file_count; i++)
		free(policy->files[i].path);
	free(policy->groups);
	free(policy->files);
	free(policy);
}

/* The dot sorts before all else, which keeps "A.x" between "A" and "A-b". */
static int sort_value(char c)
{
	return c == '.' ? 1 : 2 * tolower((unsigned char)c);
}

int group_name_compare(const char *a, const char *b)
{
	while (*a && (*a == *b || sort_value(*a) == sort_value(*b))) {
		a++;
		b++;
	}
	return sort_value(*a) - sort_value(*b);
}

unsigned group_name_depth(const char *name)
{
	unsigned depth = text_equal(name, NO_GROUP) ? 0 : 1;

	for (; *name; name++)
		depth += *name == '.';
	return depth;
}

const char *group_name_fault(const char *name)
{
	if (name[0] == '\0')
		return "the name is missing";
	if (strlen(name) > GROUP_NAME_MAX)
		return "the name is over the limit of " DIGITS_OF(GROUP_NAME_MAX) " characters";

	for (const char *c = name; *c; c++) {
		if (!isascii(*c) || (!isalnum(*c) && !strchr("_-.", *c)))
			return "a name has only letters, digits, _ and -, with dots between levels";
		if (*c == '.' && (c == name || c[1] == '.' || c[1] == '\0'))
			return "a dot needs a name on each side";
	}
	if (group_name_depth(name) > GROUP_DEPTH_MAX)
		return "the group is over the limit of " DIGITS_OF(GROUP_DEPTH_MAX) " levels";

	AUTO_FREE char *with_dots = string_format(".%s.", name);
	if (strcasestr(with_dots, "." NICE_PREFIX))
		return "nice-user marks a nice job and cannot be a group";
	return NULL;
}

static int compare_name_with_group(const void *name, const void *group)
{
	return group_name_compare(name, (*(Group *const *)group)->name);
}

static const Group *find_declared(const Policy *policy, const char *name)
{
	Group **found = bsearch(name, policy->groups + 1, policy->group_count - 1, sizeof(Group *),
				compare_name_with_group);

	return found ? *found : NULL;
}

const Group *policy_find(const Policy *policy, const char *name)
{
	return strcasecmp(name, NO_GROUP) == 0 ? policy_root(policy) : find_declared(policy, name);
}

const Group *policy_find_deepest(const Policy *policy, const char *name)
{
	const Group *deepest = find_declared(policy, name);
	char prefix[GROUP_NAME_MAX + 1];

	if (deepest)
		return deepest;

	deepest = policy_root(policy);
	for (size_t length = 0; length <= GROUP_NAME_MAX && name[length]; length++) {
		prefix[length] = '\0';
		if (name[length] == '.') {
			const Group *group = find_declared(policy, prefix);
			if (!group)
				break;
			deepest = group;
		}
		prefix[length] = name[length];
	}
	return deepest;
}

int policy_require(const Policy *policy, const char *name, const Group **group, Error *error)
{
	Suggestion suggestion = { .typed = name };

	*group = policy_find(policy, name);
	if (*group)
		return 0;

	for (size_t i = 1; i < policy->group_count; i++)
		suggestion_offer(&suggestion, policy->groups[i]->name);
	AUTO_FREE char *hint = suggestion_sentence(&suggestion);
	return fail(error, -ENOENT, "Unknown group \"%.200s\": the policy does not declare it.%s",
		    name, hint);
}

const Group *group_setting_holder(const Group *group, Key key)
{
	bool inherited = keys[key].scope == SCOPE_INHERITED;
	const Group *holder = group;

	while (holder->parent &&
	       !((inherited || holder == group) && setting_is_written(&holder->settings[key])))
		holder = holder->parent;
	return holder;
}

const Setting *group_setting(const Group *group, Key key)
{
	return &group_setting_holder(group, key)->settings[key];
}
