#include "agent/job/tree.h"

#include "cgroup/groups.h"
#include "cgroup/scope.h"
#include "common/log.h"
#include "common/text.h"

/* `leaf` is the last component of the group's name. */
static TreeGroup *add_group(GroupTree *tree, TreeGroup *parent, const char *leaf)
{
	TreeGroup *group = NEW(TreeGroup, 1);

	group->name = parent && parent->parent ? string_format("%s.%s", parent->name, leaf)
					       : string_copy(leaf);
	group->path = parent ? string_format("%s/" GROUP_CGROUP_PREFIX "%s", parent->path, leaf)
			     : string_copy(SCOPE_CGROUP);
	group->parent = parent;
	group->index = tree->count;
	if (parent)
		parent->references++;
	APPEND(tree->groups, tree->count, group);
	return group;
}

static void free_group(TreeGroup *group)
{
	group->parent->references--;
	free(group->name);
	free(group->path);
	free(group);
}

void tree_init(GroupTree *tree)
{
	add_group(tree, NULL, NO_GROUP);
}

TreeGroup *tree_find_path(const GroupTree *tree, const char *path)
{
	for (size_t i = tree->count; i-- > 0;)
		if (text_equal(tree->groups[i]->path, path))
			return tree->groups[i];
	return NULL;
}

void tree_adopt_group(GroupTree *tree, const char *path)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *parent_path = string_format("%.*s", (int)(slash - path), path);
	Error error;

	add_group(tree, tree_find_path(tree, parent_path), slash + strlen("/" GROUP_CGROUP_PREFIX));
	/* The last agent may have died before it had set the cgroup up. */
	if (group_cgroup_create(path, &error) < 0)
		log_error("%s", error.text);
}

int tree_ensure_group(GroupTree *tree, const Group *group, TreeGroup **found, Error *error)
{
	TreeGroup *parent;

	for (size_t i = 0; i < tree->count; i++)
		if (group_name_compare(tree->groups[i]->name, group->name) == 0) {
			*found = tree->groups[i];
			return 0;
		}

	int r = tree_ensure_group(tree, group->parent, &parent, error);
	if (r < 0)
		return r;

	const char *dot = strrchr(group->name, '.');
	*found = add_group(tree, parent, dot ? dot + 1 : group->name);
	r = group_cgroup_create((*found)->path, error);
	if (r < 0)
		free_group(tree->groups[--tree->count]);
	return r;
}

void tree_prune(GroupTree *tree)
{
	size_t kept = 0;
	Error error;

	for (size_t i = tree->count; i-- > 1;) {
		if (tree->groups[i]->references > 0)
			continue;
		if (group_cgroup_remove(tree->groups[i]->path, &error) < 0)
			log_warning("%s", error.text);
		else
			free_group(TAKE(tree->groups[i]));
	}

	for (size_t i = 0; i < tree->count; i++)
		if (tree->groups[i]) {
			tree->groups[i]->index = kept;
			tree->groups[kept++] = tree->groups[i];
		}
	tree->count = kept;
}
