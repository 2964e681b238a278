/* Manages the cgroups of accounting groups, through libcgroup. A path starts at the cgroup root, as
 * in "/cgquota.slice/cgquota-jobs.scope/g-Atlas". */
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
CpuSetting group_cgroup_read_cpu(const char *path);

typedef struct GroupUsage {
	uint64_t cpu_usec;
	uint64_t throttled_usec;
} GroupUsage;

/* The usage includes the jobs that have ended. It is zero if it cannot be read. */
GroupUsage group_cgroup_measure(const char *path);

typedef struct TreeVisitor {
	void *context;
	void (*group)(void *context, const char *path); /* may be NULL */
	void (*job)(void *context, const char *group_path, const char *cgroup_name);
} TreeVisitor;

/* Visits every group and job below `path`. A group comes before all that is in it. */
int group_cgroup_walk(const char *path, const TreeVisitor *visitor);
