#include "policy/loader/load.h"

#include <errno.h>
#include <search.h>

#include "common/text.h"
#include "os/inifile.h"
#include "policy/loader/files.h"
#include "policy/quota.h"

#define fail_at(error, origin, format, ...)                                                        \
	fail((error), -EINVAL, "%s:%u: " format, (origin).file, (origin).line, __VA_ARGS__)

typedef struct Loader {
	Policy *policy;
	void *groups_by_name; /* a tsearch tree */
	const char *file;
	Group *section;
	size_t member_count;
	bool skips_mistakes;
} Loader;

static int compare_groups(const void *a, const void *b)
{
	return group_name_compare(((const Group *)a)->name, ((const Group *)b)->name);
}

static int compare_group_pointers(const void *a, const void *b)
{
	return compare_groups(*(Group *const *)a, *(Group *const *)b);
}

static Group *add_group(Policy *policy, const char *name, Origin declared)
{
	Group *group = NEW(Group, 1);

	group->name = string_copy(name);
	group->declared = declared;
	APPEND(policy->groups, policy->group_count, group);
	return group;
}

static Group *find_group(const Loader *loader, char *name)
{
	Group *const *found =
		tfind(&(Group){ .name = name }, &loader->groups_by_name, compare_groups);

	return found ? *found : NULL;
}

static int open_group(Loader *loader, unsigned line, char *name, Error *error)
{
	const char *fault = group_name_fault(name);
	if (fault)
		return fail(error, -EINVAL, "[Group %.200s]: %s.", name, fault);

	loader->section = find_group(loader, name);
	if (loader->section)
		return 0;
	if (loader->policy->group_count > GROUPS_MAX)
		return fail(error, -E2BIG, "the policy is over the limit of %d groups.",
			    GROUPS_MAX);

	loader->section = add_group(loader->policy, name, (Origin){ loader->file, line });
	allocated(tsearch(loader->section, &loader->groups_by_name, compare_groups));
	return 0;
}

static int on_section(void *context, unsigned line, char *title, Error *error)
{
	Loader *loader = context;
	size_t kind_length = strcspn(title, WHITESPACE);

	if (strcasecmp(title, "Defaults") == 0) {
		loader->section = loader->policy->groups[0];
		return 0;
	}
	if (text_after_any_case(title, "Group") == title + kind_length)
		return open_group(loader, line, text_strip(title + kind_length), error);
	return fail(error, -EINVAL, "unknown section [%.200s]. Write [Defaults] or [Group NAME].",
		    title);
}

/* Returns the key of this name, if it is allowed in the section. */
static int find_key(const Group *section, bool is_defaults, const char *name, Error *error)
{
	Suggestion suggestion = { .typed = name };

	for (Key key = 0; key < KEY_COUNT; key++) {
		if (strcasecmp(name, keys[key].name) != 0)
			continue;
		if (keys[key].scope == (is_defaults ? SCOPE_GROUP : SCOPE_DEFAULTS))
			return fail(error, -EINVAL, "%s= belongs in %s.", keys[key].name,
				    is_defaults ? "a [Group NAME] section" : "[Defaults]");
		return (int)key;
	}

	for (Key key = 0; key < KEY_COUNT; key++)
		suggestion_offer(&suggestion, keys[key].name);
	AUTO_FREE char *hint = suggestion_sentence(&suggestion);
	return fail(error, -EINVAL, "unknown key \"%.64s\" in [%s%s].%s", name,
		    is_defaults ? "" : "Group ", is_defaults ? "Defaults" : section->name, hint);
}

static int on_assignment(void *context, unsigned line, const char *name, char *value, Error *error)
{
	Loader *loader = context;

	if (!loader->section)
		return fail(
			error, -EINVAL,
			"\"%.64s\" stands before any section. Start with [Defaults] or [Group NAME].",
			name);

	int key = find_key(loader->section, loader->section == loader->policy->groups[0], name,
			   error);
	if (key < 0)
		return key;

	/* Some readers would expect two Members= lines to add up, others the last to win. */
	Setting *setting = &loader->section->settings[key];
	if (setting->origin.file == loader->file)
		return fail(error, -EINVAL, "%s= is already set on line %u. Keep one of the two.",
			    keys[key].name, setting->origin.line);

	if (setting_is_written(setting))
		loader->member_count -= members_count(setting->members);
	int r = setting_assign(setting, (Key)key, value, (Origin){ loader->file, line }, error);
	if (r < 0)
		return r;

	loader->member_count += members_count(setting->members);
	if (loader->member_count > MEMBERS_MAX)
		return fail(error, -E2BIG, "the policy is over the limit of %d members.",
			    MEMBERS_MAX);
	return 0;
}

static int try_section(void *context, unsigned line, char *title, Error *error)
{
	Loader *loader = context;

	if (on_section(loader, line, title, error) < 0)
		loader->section = NULL;
	return 0;
}

static int try_assignment(void *loader, unsigned line, const char *name, char *value, Error *error)
{
	on_assignment(loader, line, name, value, error);
	return 0;
}

static int read_file(void *context, const char *path, Error *error)
{
	static const IniHandlers strict = { on_section, on_assignment };
	static const IniHandlers lenient = { try_section, try_assignment };
	PolicyFile file = { .path = string_copy(path) };
	Loader *loader = context;

	loader->file = file.path;
	loader->section = NULL;
	int r = inifile_read(path, loader->skips_mistakes ? &lenient : &strict, loader, error);
	file.is_blank = r == 0;
	APPEND(loader->policy->files, loader->policy->file_count, file);
	return r < 0 && !loader->skips_mistakes ? r : 0;
}

static int link_to_parent(const Loader *loader, Group *group, Error *error)
{
	const Policy *policy = loader->policy;
	const char *dot = strrchr(group->name, '.');
	AUTO_FREE char *name =
		allocated(strndup(group->name, dot ? (size_t)(dot - group->name) : 0));

	group->parent = dot ? find_group(loader, name) : policy->groups[0];
	if (!group->parent) {
		Suggestion suggestion = { .typed = name };
		for (size_t i = 1; i < policy->group_count; i++)
			if (policy->groups[i] != group)
				suggestion_offer(&suggestion, policy->groups[i]->name);
		AUTO_FREE char *hint = suggestion_sentence(&suggestion);
		return fail_at(error, group->declared,
			       "the parent of [Group %s] is not declared. Add [Group %s].%s",
			       group->name, name, hint);
	}
	group->depth = group->parent->depth + 1;
	return 0;
}

static int build_tree(const Loader *loader, Error *error)
{
	Policy *policy = loader->policy;

	qsort(policy->groups + 1, policy->group_count - 1, sizeof(Group *), compare_group_pointers);
	for (size_t i = 1; i < policy->group_count; i++) {
		policy->groups[i]->index = i;
		int r = link_to_parent(loader, policy->groups[i], error);
		if (r < 0)
			return r;
	}
	for (size_t i = policy->group_count - 1; i > 0; i--) {
		Group *group = policy->groups[i];
		group->next_sibling = group->parent->first_child;
		group->parent->first_child = group;
	}
	return 0;
}

static int check_sibling_quotas(const Policy *policy, const Group *parent, Error *error)
{
	bool has_pool_size = setting_is_written(&policy_root(policy)->settings[KEY_POOL_CORES]);
	const Group *with_quota = NULL, *with_contribution = NULL;

	for (const Group *group = parent->first_child; group; group = group->next_sibling) {
		const Setting *quota = &group->settings[KEY_QUOTA];
		if (quota->is_in_cores && !has_pool_size)
			return fail_at(
				error, quota->origin,
				"the quota of %s is in cores, which needs PoolCores= in [Defaults].",
				group->name);
		if (setting_is_written(quota))
			with_quota = group;
		if (setting_is_written(&group->settings[KEY_CONTRIBUTION]))
			with_contribution = group;
	}
	if (with_quota && with_contribution)
		return fail_at(
			error, with_contribution->settings[KEY_CONTRIBUTION].origin,
			"%s has Contribution= and %s has Quota=. Use one of the two for all siblings.",
			with_contribution->name, with_quota->name);
	return 0;
}

static void do_not_free(void *group)
{
}

/* With a NULL `path`, the policy has only the defaults. */
static int load(const char *path, bool skips_mistakes, Policy **policy, Error *error)
{
	AUTO(policy_unref) Policy *loaded = policy_ref(NEW(Policy, 1));
	Group *root = add_group(loaded, NO_GROUP, (Origin){ 0 });
	Loader loader = { .policy = loaded, .skips_mistakes = skips_mistakes };

	for (Key key = 0; key < KEY_COUNT; key++)
		if (keys[key].default_text)
			setting_assign(&root->settings[key], key, keys[key].default_text,
				       (Origin){ 0 }, error);

	int r = path ? policy_each_file(path, read_file, &loader, error) : 0;
	if (r >= 0)
		r = build_tree(&loader, error);
	for (size_t i = 0; r >= 0 && i < loaded->group_count; i++)
		r = check_sibling_quotas(loaded, loaded->groups[i], error);
	tdestroy(loader.groups_by_name, do_not_free);
	if (r < 0)
		return r;

	quota_compute_shares(loaded, root->settings[KEY_POOL_CORES].number);
	*policy = TAKE(loaded);
	return 0;
}

int policy_load(const char *path, Policy **policy, Error *error)
{
	return load(path, false, policy, error);
}

Policy *policy_load_provisional(const char *path)
{
	Policy *policy = NULL;
	Error ignored;

	if (load(path, true, &policy, &ignored) < 0 && load(NULL, true, &policy, &ignored) < 0)
		abort();

	policy->is_provisional = true;
	for (size_t i = 0; i < policy->group_count; i++)
		setting_assign(&policy->groups[i]->settings[KEY_MODE], KEY_MODE, "observe",
			       (Origin){ "a provisional policy", 1 }, &ignored);
	return policy;
}
