/* The cgroups of accounting groups, through libcgroup. A path starts at the cgroup root, as in
 * "/cgquota.slice/cgquota-jobs.scope/g-Atlas". */
#pragma once

#include <stdint.h>

#include "cgroup/cpu.h"
#include "common/error.h"

#define GROUP_CGROUP_PREFIX "g-"

int group_cgroups_init(Error *error);

/* Creates the cgroup if it is not there, ready to hold jobs. */
int group_cgroup_create(const char *path, Error *error);

/* Fails, and moves nothing, if anything is still in it. */
int group_cgroup_remove(const char *path, Error *error);

int group_cgroup_write_cpu(const char *path, const CpuSetting *setting, Error *error);

/* A value that cannot be read comes back empty. */
CpuSetting group_cgroup_read_cpu(const char *path);

typedef struct GroupUsage {
	uint64_t cpu_usec;
	uint64_t throttled_usec;
} GroupUsage;

/* Since the cgroup was made, with the jobs that have left it. Zeroes if it cannot be read. */
GroupUsage group_cgroup_measure(const char *path);

typedef struct TreeVisitor {
	void *context;
	void *(*group)(void *context, void *parent, const char *name);
	void (*job)(void *context, void *parent, const char *cgroup_name);
} TreeVisitor;

/* Visits every group and job below `path`. What the visit of a group returns is the `parent` of
 * the visits below it, and `top` is that of the first level. */
int group_cgroup_walk(const char *path, const TreeVisitor *visitor, void *top);

typedef struct PathVisitor {
	void *context;
	void (*group)(void *context, const char *path); /* may be NULL */
	void (*job)(void *context, const char *group_path, const char *cgroup_name);
} PathVisitor;

/* The same walk, for a caller that keeps no tree and knows a group by its path. */
int group_cgroup_walk_paths(const char *path, const PathVisitor *visitor);
