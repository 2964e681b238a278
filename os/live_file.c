/* The writer holds a write lock on the file, which ends with its process. Readers cannot open the
 * file for writing, so they cannot take that lock. */
#include "os/live_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/memory.h"

/* Takes the lock before the mode lets anyone else open the file. */
static int write_locked(const char *path, const char *text)
{
	unlink(path);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0 ||
	    dprintf(fd, "%s", text) < 0 || fchmod(fd, 0644) < 0)
		return -errno;
	return take_fd(&fd);
}

int live_file_write(const char *path, const char *text, int *lock_fd, Error *error)
{
	AUTO_FREE char *staged = string_format("%s.new", path);
	AUTO_CLOSE int fd = write_locked(staged, text);

	int r = fd < 0 ? fd : rename(staged, path) < 0 ? -errno : 0;
	if (r < 0)
		unlink(path);
	closep(lock_fd);
	if (r < 0)
		return fail_errno(error, r, "Cannot write %s", path);

	*lock_fd = take_fd(&fd);
	return 0;
}

static bool has_writer(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
}

char *live_file_read(const char *path)
{
	for (;;) {
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
		bool alive = fd >= 0 && has_writer(fd);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0)
			return NULL;
		/* The writer unlocks a file that it has just replaced, so try the new one. */
		if (!alive && status.st_nlink == 0)
			continue;

		AUTO_FREE char *text = alive ? NEW(char, (size_t)status.st_size + 1) : NULL;
		return text && read(fd, text, (size_t)status.st_size) == status.st_size ? TAKE(text)
											: NULL;
	}
}
