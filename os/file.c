#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "common/text.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0" /* as pasted from a web page */

static void normalize(char *text)
{
	const char *from = text + (text_after(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);

	for (; *from; from++) {
		if (from[0] == NO_BREAK_SPACE[0] && from[1] == NO_BREAK_SPACE[1]) {
			*text++ = ' ';
			from++;
		} else if (*from != '\r') {
			*text++ = *from;
		} else if (from[1] != '\n') {
			*text++ = '\n';
		}
	}
	*text = '\0';
}

/* Stops reading once it is past the limit. Otherwise it leaves room for a terminator. */
static char *read_bytes(FILE *file, size_t *length)
{
	char *bytes = NULL;

	*length = 0;
	for (size_t size = BUFSIZ;; size *= 2) {
		bytes = allocated(realloc(bytes, size + 1));
		*length += fread(bytes + *length, 1, size + 1 - *length, file);
		if (*length <= size || *length > TEXT_FILE_SIZE_MAX)
			return bytes;
	}
}

int file_read_text(const char *path, char **text, Error *error)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return fail_errno(error, -errno, "Cannot read %s", path);

	size_t length;
	AUTO_FREE char *bytes = read_bytes(file, &length);
	int r = ferror(file) ? fail_errno(error, -errno, "Cannot read %s", path) : 0;
	fclose(file);
	if (r < 0)
		return r;
	if (length > TEXT_FILE_SIZE_MAX)
		return fail(error, -EFBIG, "%s: the file is over the limit of %d MiB.", path,
			    TEXT_FILE_SIZE_MAX >> 20);
	if (memchr(bytes, '\0', length))
		return fail(error, -EILSEQ, "%s: the file is UTF-16 or binary. Save it as UTF-8.",
			    path);

	bytes[length] = '\0';
	normalize(bytes);
	*text = TAKE(bytes);
	return 0;
}

/* Sets the owner before the mode, since a change of owner clears some bits of the mode. */
static int write_and_sync(int fd, const char *text, time_t modified, const struct stat *old)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_NOW }, { .tv_sec = modified } };

	if (dprintf(fd, "%s", text) < 0 || (old && fchown(fd, old->st_uid, old->st_gid) < 0) ||
	    fchmod(fd, old ? old->st_mode & ALLPERMS : 0644) < 0 ||
	    futimens(fd, modified > 0 ? times : NULL) < 0 || fsync(fd) < 0)
		return -errno;
	return 0;
}

/* Makes a rename survive a power cut. A failure here does not undo the rename, so it is ignored. */
static void sync_folder(const char *path, const char *name)
{
	AUTO_FREE char *folder = string_format("%.*s.", (int)(name - path), path);
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		fsync(fd);
}

/* The new file gets the owner and the mode of `old`, unless that is NULL. */
static int replace(const char *path, const char *text, time_t modified, const struct stat *old,
		   Error *error)
{
	const char *name = basename(path);
	AUTO_FREE char *temporary = string_format("%.*s.%s.XXXXXX", (int)(name - path), path, name);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(error, -errno, "Cannot write %s", path);

	int r = write_and_sync(fd, text, modified, old);
	if (r >= 0 && rename(temporary, path) < 0)
		r = -errno;
	if (r < 0) {
		unlink(temporary);
		return fail_errno(error, r, "Cannot write %s", path);
	}
	sync_folder(path, name);
	return 0;
}

int file_replace(const char *path, const char *text, time_t modified, Error *error)
{
	return replace(path, text, modified, NULL, error);
}

int file_rewrite(const char *path, const char *text, Error *error)
{
	struct stat old, found;

	/* Unlike realpath, stat refuses a link that another user has put in a folder like /tmp. */
	if (stat(path, &old) < 0) {
		if (errno != ENOENT)
			return fail_errno(error, -errno, "Cannot write %s", path);
		if (lstat(path, &found) == 0)
			return fail(error, -ENOENT,
				    "Cannot write %s: it is a link to a file that does not exist.",
				    path);
		return replace(path, text, 0, NULL, error);
	}
	if (!S_ISREG(old.st_mode))
		return fail(error, -EINVAL, "Cannot write %s: it is not a regular file.", path);

	AUTO_FREE char *target = realpath(path, NULL);
	if (!target || lstat(target, &found) < 0)
		return fail_errno(error, -errno, "Cannot write %s", path);
	if (found.st_dev != old.st_dev || found.st_ino != old.st_ino)
		return fail(error, -ESTALE, "Cannot write %s: it has just been replaced.", path);
	return replace(target, text, 0, &old, error);
}
