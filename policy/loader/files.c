#include "policy/loader/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "common/memory.h"

static int is_drop_in(const struct dirent *entry)
{
	return fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

int policy_each_file(const char *path, PolicyFileVisitor *visit, void *context, Error *error)
{
	AUTO_FREE char *folder = string_format("%s.d", path);
	AUTO_FREE struct dirent **entries = NULL;

	int r = visit(context, path, error);
	if (r < 0)
		return r;

	int count = scandir(folder, &entries, is_drop_in, compare_entries);
	if (count < 0)
		return errno == ENOENT ? 0 : fail_errno(error, -errno, "Cannot read %s", folder);

	for (int i = 0; i < count; i++) {
		AUTO_FREE char *drop_in = string_format("%s/%s", folder, entries[i]->d_name);

		if (r >= 0)
			r = visit(context, drop_in, error);
		free(entries[i]);
	}
	return r;
}
