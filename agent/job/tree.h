/* The tree of the groups that have jobs on this node. Each of them has a cgroup. */
#pragma once

#include "cgroup/cpu.h"
#include "policy/share/plan.h"

typedef struct CpuShare {
	Allotment allotment;
	CpuSetting in_force; /* as last read from the cgroup */
} CpuShare;

typedef struct TreeGroup {
	char *name;
	char *path; /* of its cgroup */
	struct TreeGroup *parent;
	size_t index;      /* in GroupTree.groups */
	size_t references; /* from its own jobs and from its child groups */

	size_t running; /* unfinished jobs in the subtree, as of the last update of the shares */
	CpuShare share;
} TreeGroup;

/* The root comes first, and a parent comes before its children. */
typedef struct GroupTree {
	TreeGroup **groups;
	size_t count;
} GroupTree;

void tree_init(GroupTree *tree);

/* Adds a group whose cgroup an earlier agent has left. Its parent must be in the tree. */
void tree_adopt_group(GroupTree *tree, const char *path);
TreeGroup *tree_find_path(const GroupTree *tree, const char *path);

/* Finds the policy's group in the tree, and first creates its cgroup if it has none. */
int tree_ensure_group(GroupTree *tree, const Group *group, TreeGroup **found, Error *error);

/* Removes the groups without jobs. They stay until then, because the next job may need them. */
void tree_prune(GroupTree *tree);
