/* cgroupfs through directory descriptors. Functions return a negative errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Opens the cgroup `name` below `parent`, or an absolute path. */
int cgroupfs_open(int parent, const char *name);

int cgroupfs_write(int cgroup, const char *file, const char *text);

/* The file without its last newline, or NULL with errno set. The caller frees it. */
char *cgroupfs_read(int cgroup, const char *file);

/* The number after `key` in text such as "populated 1\nfrozen 0", or 0. */
uint64_t cgroupfs_value_of(const char *text, const char *key);
uint64_t cgroupfs_read_value(int cgroup, const char *file, const char *key);

int cgroupfs_attach(int cgroup, const char *file, pid_t pid);

/* The first of cpu, memory, io and pids that the cgroup lacks, or NULL. */
const char *cgroupfs_missing_controller(int cgroup);

/* Hands cpu, memory, io and pids down to the cgroup's children. */
int cgroupfs_enable_controllers(int cgroup);

/* Text kept on the cgroup itself, so that it lives exactly as long. NULL if there is none. */
#define AGENT_NOTE "user.cgquota"
#define KEEPER_NOTE "user.cgquota.keeper"
int cgroupfs_set_note(int cgroup, const char *note, const char *text);
char *cgroupfs_note(int cgroup, const char *note);

/* A visitor returns 0 to go on. Any other value ends the walk and is returned. */
typedef int (*ChildVisitor)(void *context, int parent, const char *name);
int cgroupfs_each_child(int cgroup, ChildVisitor visit, void *context);

typedef int (*ProcessVisitor)(void *context, pid_t pid);
int cgroupfs_each_process(int parent, const char *name, ProcessVisitor visit, void *context);

/* Removes an empty cgroup with all below it. One that is already gone is no error. */
int cgroupfs_remove_tree(int parent, const char *name);
