/* Defines a loaded policy, which is a tree of groups and their settings. */
#pragma once

#include "policy/setting.h"

#define POLICY_PATH "/etc/cgquota/policy.conf"

#define GROUPS_MAX 10000
#define GROUP_DEPTH_MAX 8
#define GROUP_NAME_MAX 200
#define MEMBERS_MAX 100000

/* Marks a nice job in an accounting group name, as in nice-user.Atlas.alice. The schedd drop-in
 * turns that into Atlas.nice-user.alice, which the negotiator charges to Atlas. */
#define NICE_NAME "nice-user"
#define NICE_PREFIX NICE_NAME "."

typedef struct Group Group;
struct Group {
	char *name; /* the full name as first declared; NO_GROUP for the root */
	Origin declared;
	Setting settings[KEY_COUNT]; /* the root's are [Defaults] and the built-in defaults */

	size_t index;   /* in Policy.groups */
	unsigned depth; /* 0 for the root */
	Group *parent;
	Group *first_child;
	Group *next_sibling;

	double pool_share; /* of the whole subtree, 0 to 1 */
	double own_share;  /* the part of pool_share for the group's own jobs */
};

typedef struct PolicyFile {
	char *path;
	bool is_blank;
} PolicyFile;

typedef struct Policy {
	unsigned references;
	Group **groups; /* in tree order: the root first, siblings by name */
	size_t group_count;
	PolicyFile *files;
	size_t file_count;
	bool is_provisional; /* from policy_load_provisional */
} Policy;

/* Only one thread at a time may change the reference count. Any thread may read the policy. */
Policy *policy_ref(Policy *policy);
void policy_unref(Policy *policy);
DEFINE_AUTO(Policy, policy_unref);

static inline const Group *policy_root(const Policy *policy)
{
	return policy->groups[0];
}

/* Orders full names as the tree does, without regard to letter case. */
int group_name_compare(const char *a, const char *b);

/* 1 for a top-level group, and 0 for NO_GROUP. */
unsigned group_name_depth(const char *name);

/* Returns what is wrong with the name, or NULL if it is valid. */
const char *group_name_fault(const char *name);

/* The group of exactly this name, NO_GROUP included, or NULL. */
const Group *policy_find(const Policy *policy, const char *name);

/* The deepest group that matches whole components from the start of `name`, else the root. */
const Group *policy_find_deepest(const Policy *policy, const char *name);

/* Like policy_find, with an error that suggests a declared name. */
int policy_require(const Policy *policy, const char *name, const Group **group, Error *error);

/* The setting that applies to the group: its own, an inherited one or the default. */
const Setting *group_setting(const Group *group, Key key);

/* The group in whose section that setting is written, or the root. */
const Group *group_setting_holder(const Group *group, Key key);

static inline bool group_accepts_surplus(const Group *group)
{
	return group_setting(group, KEY_ACCEPT_SURPLUS)->is_yes;
}

/* True under Mode=observe. */
static inline bool group_is_observed(const Group *group)
{
	return group_setting(group, KEY_MODE)->observes;
}

static inline uint64_t policy_half_life_usec(const Policy *policy)
{
	return group_setting(policy_root(policy), KEY_HALF_LIFE)->usec;
}

/* Views show the share of a whole subtree. For the root that would be the whole pool, so they show
 * the share of the root's own jobs. */
static inline double group_shown_share(const Group *group)
{
	return group->parent ? group->pool_share : group->own_share;
}

/* Whether the group is `top` or below it. The root stands for the jobs in no group. */
static inline bool group_is_within(const Group *group, const Group *top)
{
	while (top->parent && group->depth > top->depth)
		group = group->parent;
	return group == top;
}
