/* Reads and writes the files of cgroups, through directory descriptors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Opens the cgroup `name` below `parent`, or an absolute path. */
int cgroupfs_open(int parent, const char *name);

int cgroupfs_write(int cgroup, const char *file, const char *text);

/* Returns the file without its last newline, or NULL with errno set. The caller frees it. */
char *cgroupfs_read(int cgroup, const char *file);

/* Returns the number after `key` in text such as "populated 1\nfrozen 0", or 0. */
uint64_t cgroupfs_value_of(const char *text, const char *key);
uint64_t cgroupfs_read_value(int cgroup, const char *file, const char *key);

int cgroupfs_attach(int parent, const char *name, pid_t pid);

/* Returns the first of cpu, memory, io and pids that the cgroup lacks, or NULL. */
const char *cgroupfs_missing_controller(int cgroup);

/* Enables cpu, memory, io and pids for the cgroup's children. */
int cgroupfs_enable_controllers(int cgroup);

/* An extended attribute lives exactly as long as its cgroup. Getting a missing one yields NULL. */
#define AGENT_ATTRIBUTE "user.cgquota"
#define KEEPER_ATTRIBUTE "user.cgquota.keeper"
int cgroupfs_set_attribute(int cgroup, const char *name, const char *text);
char *cgroupfs_get_attribute(int cgroup, const char *name);

/* A visitor returns 0 to go on. Any other value ends the walk and is returned. */
typedef int (*ChildVisitor)(void *context, int parent, const char *name);
int cgroupfs_each_child(int cgroup, ChildVisitor visit, void *context);

typedef int (*ProcessVisitor)(void *context, pid_t pid);
int cgroupfs_each_process(int parent, const char *name, ProcessVisitor visit, void *context);

/* Removes an empty cgroup with all below it. One that is already gone is no error. */
int cgroupfs_remove_tree(int parent, const char *name);
