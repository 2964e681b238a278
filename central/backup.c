#include "central/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "central/store/schema.h"
#include "common/log.h"

/* In the header of a SQLite file: 2 if it is used with a write-ahead log, and else 1. */
#define WRITE_VERSION_OFFSET 18
#define WITHOUT_LOG 1

static int check_target(const char *database, const char *target, Error *error)
{
	struct stat source, status;

	if (stat(database, &source) < 0)
		return fail_errno(error, -errno, "Cannot read %s", database);
	if (stat(target, &status) < 0)
		return 0;
	if (!S_ISREG(status.st_mode))
		return fail(error, -EINVAL, "%s is not a plain file. Give the name of a file.",
			    target);
	if (status.st_dev == source.st_dev && status.st_ino == source.st_ino)
		return fail(error, -EINVAL, "%s is the database itself. Give another name.",
			    target);
	return 0;
}

static int copy_into(const char *database, const char *temporary, Error *error)
{
	AUTO(sqlite3_close_v2) sqlite3 *source = NULL;
	AUTO(sqlite3_finalize) sqlite3_stmt *copy = NULL;

	int r = database_open_to_read(database, &central_schema.sqlite, &source, error);
	if (r >= 0)
		r = database_prepare(source, "VACUUM INTO ?1", &copy, error);
	if (r < 0)
		return r;

	sqlite3_bind_text(copy, 1, temporary, -1, SQLITE_STATIC);
	return database_step(copy, error);
}

int backup_write(const char *database, const char *target, Error *error)
{
	/* SQLite would take a name that starts with "file:" for a URI. */
	AUTO_FREE char *temporary =
		string_format("%s%s.XXXXXX", target[0] == '/' ? "" : "./", target);

	if (sql_is_postgres(database))
		return fail(error, -EOPNOTSUPP,
			    "Central's database is in PostgreSQL. Back it up with pg_dump.");
	int r = check_target(database, target, error);
	if (r < 0)
		return r;

	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return fail_errno(error, -errno, "Cannot write %s", target);

	r = copy_into(database, temporary, error);
	if (r < 0)
		error_format(error, "Cannot write %s from %s", target, error->text);
	else if (fsync(fd) < 0 || rename(temporary, target) < 0)
		r = fail_errno(error, -errno, "Cannot write %s", target);
	if (r < 0)
		unlink(temporary);
	return r;
}

/* SQLite would apply the old database's log to the restored file, and so damage it. */
void backup_remove_stale_log(const char *database)
{
	AUTO_FREE char *log = string_format("%s-wal", database);
	AUTO_FREE char *index = string_format("%s-shm", database);
	AUTO_CLOSE int fd = sql_is_postgres(database) ? -1 : open(database, O_RDONLY | O_CLOEXEC);
	unsigned char version = 0;

	if (fd < 0 || pread(fd, &version, 1, WRITE_VERSION_OFFSET) != 1 || version != WITHOUT_LOG)
		return;
	unlink(index);
	if (unlink(log) == 0)
		log_warning("Removed %s, which is from before the database was restored", log);
}
