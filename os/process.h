/* Reads facts about other processes from /proc. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Finds the pid of a pidfd. It fails with -ESRCH once the process has been reaped, and with -EBADF
 * for another kind of descriptor. Pids are reused, so call it again after reading /proc/PID. */
int process_pid_of(int pidfd, pid_t *pid);

/* True if the real, effective and saved user ids are all `uid`. */
bool process_belongs_to(pid_t pid, uid_t uid);

/* True if the real user id is 0, whatever the effective user id is at the moment. */
bool process_started_as_root(pid_t pid);

/* True if the process handles the signal, so that sending it does not end the process. */
bool process_catches(pid_t pid, int signal_number);

/* The process's cgroup v2 path, such as "/system.slice/a.service". NULL, with errno set, if it
 * cannot be read. That does not mean that the process is gone: some kernels fail the read for a
 * path past PATH_MAX, which a job can make. Others cut the path short. */
char *process_cgroup(pid_t pid);

/* Calls `visit` for each process whose program has this name, cut to 15 bytes. */
void process_each_named(const char *name, void (*visit)(void *context, pid_t pid), void *context);

/* True if this is the first argument on its command line. */
bool process_has_option(pid_t pid, const char *option);
