#include "cgroup/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <libcgroup.h>

#include "cgroup/files.h"
#include "cgroup/job.h"
#include "common/memory.h"
#include "common/text.h"

/* libcgroup 2 does nothing, and reports success, for a group that names no controller. */
#define CONTROLLER "cpu"

#define AUTO_CGROUP __attribute__((cleanup(cgroup_free)))

static int fail_libcgroup(Error *error, int code, const char *action, const char *path)
{
	return fail(error, -EIO, "Cannot %s cgroup %s: %s", action, path, cgroup_strerror(code));
}

static struct cgroup *describe(const char *path, const CpuSetting *setting)
{
	struct cgroup *group = allocated(cgroup_new_cgroup(path + 1));
	struct cgroup_controller *cpu = allocated(cgroup_add_controller(group, CONTROLLER));

	if (setting) {
		cgroup_set_value_string(cpu, "cpu.max", setting->max);
		cgroup_set_value_string(cpu, "cpu.weight", setting->weight);
	}
	return group;
}

static int open_path(const char *path)
{
	AUTO_FREE char *full = string_format(CGROUP_MOUNT "%s", path);

	return cgroupfs_open(AT_FDCWD, full);
}

int group_cgroups_init(Error *error)
{
	int code = cgroup_init();

	return code != 0 ? fail(error, -EIO, "libcgroup: %s", cgroup_strerror(code)) : 0;
}

int group_cgroup_create(const char *path, Error *error)
{
	AUTO_CGROUP struct cgroup *group = describe(path, NULL);

	int code = cgroup_create_cgroup(group, true);
	if (code != 0)
		return fail_libcgroup(error, code, "create", path);

	AUTO_CLOSE int fd = open_path(path);
	int r = fd < 0 ? fd : cgroupfs_enable_controllers(fd);
	return r < 0 ? fail_errno(error, r, "Cannot enable controllers in %s", path) : 0;
}

int group_cgroup_remove(const char *path, Error *error)
{
	AUTO_CGROUP struct cgroup *group = describe(path, NULL);
	int code = cgroup_delete_cgroup_ext(group, CGFLAG_DELETE_EMPTY_ONLY);

	return code != 0 ? fail_libcgroup(error, code, "remove", path) : 0;
}

int group_cgroup_write_cpu(const char *path, const CpuSetting *setting, Error *error)
{
	AUTO_CGROUP struct cgroup *group = describe(path, setting);
	int code = cgroup_modify_cgroup(group);

	return code != 0 ? fail_libcgroup(error, code, "set the CPU share of", path) : 0;
}

CpuSetting group_cgroup_read_cpu(const char *path)
{
	AUTO_CLOSE int fd = open_path(path);

	return cpu_setting_read(fd);
}

GroupUsage group_cgroup_measure(const char *path)
{
	AUTO_FREE char *file = string_format(CGROUP_MOUNT "%s/cpu.stat", path);
	AUTO_FREE char *text = cgroupfs_read(AT_FDCWD, file);

	return (GroupUsage){ cgroupfs_value_of(text, "usage_usec"),
			     cgroupfs_value_of(text, "throttled_usec") };
}

typedef struct Walk {
	const TreeVisitor *visitor;
	const char *path;
} Walk;

static int visit_child(void *context, int parent, const char *name)
{
	const Walk *walk = context;
	const TreeVisitor *visitor = walk->visitor;

	if (text_after(name, JOB_CGROUP_PREFIX))
		visitor->job(visitor->context, walk->path, name);
	if (!text_after(name, GROUP_CGROUP_PREFIX))
		return 0;

	AUTO_FREE char *path = string_format("%s/%s", walk->path, name);
	if (visitor->group)
		visitor->group(visitor->context, path);
	return group_cgroup_walk(path, visitor);
}

int group_cgroup_walk(const char *path, const TreeVisitor *visitor)
{
	AUTO_CLOSE int fd = open_path(path);

	return fd < 0 ? fd : cgroupfs_each_child(fd, visit_child, &(Walk){ visitor, path });
}
