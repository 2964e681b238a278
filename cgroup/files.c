#include "cgroup/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>

#include "common/memory.h"
#include "common/text.h"

#define CHUNK_SIZE 4096

int cgroupfs_open(int parent, const char *name)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int cgroupfs_write(int cgroup, const char *file, const char *text)
{
	AUTO_CLOSE int fd = openat(cgroup, file, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

/* The kernel fills each read with whole lines, up to a page. So a read that leaves room for
 * the longest line was the last. That saves a system call. */
char *cgroupfs_read(int cgroup, const char *file)
{
	AUTO_CLOSE int fd = openat(cgroup, file, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *text = NULL;
	char chunk[CHUNK_SIZE];
	size_t length = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		got = read(fd, chunk, sizeof(chunk));
		if (got < 0)
			return NULL;
		text = allocated(realloc(text, length + (size_t)got + 1));
		memcpy(text + length, chunk, (size_t)got);
		length += (size_t)got;
	} while (got > CHUNK_SIZE / 2);

	text[length > 0 && text[length - 1] == '\n' ? length - 1 : length] = '\0';
	return TAKE(text);
}

uint64_t cgroupfs_value_of(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		const char *value = text_after(line, key);
		if (value && *value == ' ')
			return strtoull(value, NULL, 10);
	}
	return 0;
}

uint64_t cgroupfs_read_value(int cgroup, const char *file, const char *key)
{
	AUTO_FREE char *text = cgroupfs_read(cgroup, file);

	return cgroupfs_value_of(text, key);
}

int cgroupfs_attach(int parent, const char *name, pid_t pid)
{
	AUTO_FREE char *file = string_format("%s/cgroup.procs", name);
	AUTO_FREE char *text = string_format("%d", pid);

	return cgroupfs_write(parent, file, text);
}

const char *cgroupfs_missing_controller(int cgroup)
{
	static const char *const needed[] = { "cpu", "memory", "io", "pids" };
	AUTO_FREE char *controllers = cgroupfs_read(cgroup, "cgroup.controllers");
	AUTO_FREE char *padded = string_format(" %s ", controllers ? controllers : "");

	for (size_t i = 0; i < COUNT_OF(needed); i++) {
		AUTO_FREE char *word = string_format(" %s ", needed[i]);
		if (!strstr(padded, word))
			return needed[i];
	}
	return NULL;
}

int cgroupfs_enable_controllers(int cgroup)
{
	return cgroupfs_write(cgroup, "cgroup.subtree_control", "+cpu +memory +io +pids");
}

int cgroupfs_set_attribute(int cgroup, const char *name, const char *text)
{
	return fsetxattr(cgroup, name, text, strlen(text), 0) < 0 ? -errno : 0;
}

char *cgroupfs_get_attribute(int cgroup, const char *name)
{
	char text[XATTR_SIZE_MAX];
	ssize_t length = fgetxattr(cgroup, name, text, sizeof(text));

	return length < 0 ? NULL : allocated(strndup(text, (size_t)length));
}

int cgroupfs_each_child(int cgroup, ChildVisitor visit, void *context)
{
	int fd = cgroupfs_open(cgroup, ".");
	if (fd < 0)
		return fd;

	DIR *folder = allocated(fdopendir(fd));
	int r = 0;
	for (const struct dirent *entry; r == 0 && (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") &&
		    !text_equal(entry->d_name, ".."))
			r = visit(context, cgroup, entry->d_name);
	closedir(folder);
	return r;
}

int cgroupfs_each_process(int parent, const char *name, ProcessVisitor visit, void *context)
{
	AUTO_FREE char *file = string_format("%s/cgroup.procs", name);
	AUTO_FREE char *pids = cgroupfs_read(parent, file);
	int r = pids ? 0 : -errno;

	for (char *rest = pids; r == 0 && rest && *rest;) {
		/* A process of another pid namespace is listed as 0. */
		pid_t pid = (pid_t)strtol(rest, &rest, 10);
		if (pid > 0)
			r = visit(context, pid);
	}
	return r;
}

static int remove_child(void *context, int parent, const char *name)
{
	return cgroupfs_remove_tree(parent, name);
}

int cgroupfs_remove_tree(int parent, const char *name)
{
	if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
		return 0;

	AUTO_CLOSE int cgroup = cgroupfs_open(parent, name);
	int r = cgroup < 0 ? cgroup : cgroupfs_each_child(cgroup, remove_child, NULL);
	if (r < 0)
		return r;
	return unlinkat(parent, name, AT_REMOVEDIR) < 0 ? -errno : 0;
}
