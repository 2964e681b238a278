#include "os/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"

/* The rest of the first line that starts with `prefix`, or NULL with errno set. */
static char *read_line_after(const char *path, const char *prefix)
{
	AUTO_FREE char *line = NULL;
	char *rest = NULL;
	size_t size = 0;

	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	while (!rest && getline(&line, &size, file) > 0)
		if (text_after(line, prefix))
			rest = string_copy(text_strip(line + strlen(prefix)));

	int cause = ferror(file) ? errno : ENODATA;
	fclose(file);
	errno = cause;
	return rest;
}

static char *read_process_line(pid_t pid, const char *file, const char *prefix)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return read_line_after(path, prefix);
}

int process_pid_of(int pidfd, pid_t *pid)
{
	AUTO_FREE char *path = string_format("/proc/self/fdinfo/%d", pidfd);
	AUTO_FREE char *text = read_line_after(path, "Pid:");
	uint64_t number;

	if (!text)
		return -EBADF;
	if (!text_to_count(text, 1, INT32_MAX, &number))
		return -ESRCH;
	*pid = (pid_t)number;
	return 0;
}

bool process_belongs_to(pid_t pid, uid_t uid)
{
	AUTO_FREE char *ids = read_process_line(pid, "status", "Uid:");
	AUTO_FREE char *expected = string_format("%u\t%u\t%u\t", uid, uid, uid);

	return ids && text_after(ids, expected);
}

bool process_started_as_root(pid_t pid)
{
	AUTO_FREE char *ids = read_process_line(pid, "status", "Uid:");

	return ids && text_after(ids, "0\t");
}

bool process_catches(pid_t pid, int signal_number)
{
	AUTO_FREE char *mask = read_process_line(pid, "status", "SigCgt:");

	return mask && (strtoull(mask, NULL, 16) >> (signal_number - 1) & 1);
}

char *process_cgroup(pid_t pid)
{
	return read_process_line(pid, "cgroup", "0::");
}

void process_each_named(const char *name, void (*visit)(void *context, pid_t pid), void *context)
{
	DIR *processes = opendir("/proc");
	uint64_t pid;

	for (const struct dirent *entry; processes && (entry = readdir(processes));) {
		if (!text_to_count(entry->d_name, 1, INT32_MAX, &pid))
			continue;

		AUTO_FREE char *found = read_process_line((pid_t)pid, "comm", "");
		if (found && text_equal(found, name))
			visit(context, (pid_t)pid);
	}
	if (processes)
		closedir(processes);
}

bool process_has_option(pid_t pid, const char *option)
{
	AUTO_FREE char *path = string_format("/proc/%d/cmdline", pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char arguments[1024] = "";

	/* The last two bytes stay NUL, so that both strings end. */
	return read(fd, arguments, sizeof(arguments) - 2) > 0 &&
	       text_equal(arguments + strlen(arguments) + 1, option);
}
