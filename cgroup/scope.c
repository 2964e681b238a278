#include "cgroup/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "cgroup/files.h"
#include "common/text.h"
#include "os/process.h"
#include "protocol/bus.h"

#define SYSTEMD "org.freedesktop.systemd1"
#define SYSTEMD_OBJECT "/org/freedesktop/systemd1"
#define SYSTEMD_MANAGER SYSTEMD ".Manager"

#define SCOPE_PATH CGROUP_MOUNT SCOPE_CGROUP
#define ANCHOR "anchor"
#define KEEPER "keeper"
#define PAUSED_VALUE "paused"

/* A frozen job holds up a shutdown for this long. */
#define STOP_TIMEOUT_USEC (10 * USEC_PER_SEC)

int scope_check_kernel(Error *error)
{
	struct statfs mount;

	if (statfs(CGROUP_MOUNT, &mount) < 0 || mount.f_type != CGROUP2_SUPER_MAGIC)
		return fail(error, -EOPNOTSUPP,
			    CGROUP_MOUNT
			    " is not cgroup v2. Boot with systemd.unified_cgroup_hierarchy=1.");

	AUTO_CLOSE int root = cgroupfs_open(AT_FDCWD, CGROUP_MOUNT);
	const char *missing = cgroupfs_missing_controller(root);
	if (missing)
		return fail(
			error, -EOPNOTSUPP,
			"The kernel's cgroup v2 lacks the %s controller. Is cgroup_disable= on its command line?",
			missing);
	return 0;
}

static int spawn(const char *program, const char *name, pid_t *pid, Error *error)
{
	AUTO_FREE char *argument = string_copy(name);
	AUTO_CLOSE int self = pidfd_open(getpid(), 0);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	int r = posix_spawn_file_actions_adddup2(&actions, self, STDIN_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	if (r == 0)
		r = posix_spawn(pid, program, &actions, &attributes, (char *[]){ argument, NULL },
				(char *[]){ NULL });
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return r != 0 ? fail_errno(error, -r, "Cannot start %s", program) : 0;
}

static int on_unit_job_removed(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	char **outcome = context;
	const char *unit, *result;

	if (sd_bus_message_read(signal, "uoss", NULL, NULL, &unit, &result) > 0 &&
	    text_equal(unit, SCOPE_UNIT) && !*outcome)
		*outcome = string_copy(result);
	return 0;
}

/* This has its own connection. To wait on the agent's would serve callers before it is ready. */
static int start_unit(pid_t anchor, Error *error)
{
	AUTO(sd_bus_flush_close_unref) sd_bus *bus = NULL;
	__attribute__((cleanup(sd_bus_error_free))) sd_bus_error failure = SD_BUS_ERROR_NULL;
	AUTO(sd_bus_slot_unref) sd_bus_slot *match = NULL;
	AUTO_FREE char *outcome = NULL;

	int r = sd_bus_open_system(&bus);
	if (r >= 0)
		r = sd_bus_match_signal(bus, &match, SYSTEMD, SYSTEMD_OBJECT, SYSTEMD_MANAGER,
					"JobRemoved", on_unit_job_removed, &outcome);
	if (r < 0)
		return fail_errno(error, r, "Cannot listen to systemd");

	/* clang-format off */
	r = sd_bus_call_method(bus, SYSTEMD, SYSTEMD_OBJECT, SYSTEMD_MANAGER, "StartTransientUnit",
		&failure, NULL, "ssa(sv)a(sa(sv))", SCOPE_UNIT, "fail", 9,
		"Description", "s", "Jobs under cgquota",
		"Slice", "s", SCOPE_SLICE,
		"PIDs", "au", 1, (uint32_t)anchor,
		"Delegate", "b", true,
		"TasksMax", "t", UINT64_MAX,
		"OOMPolicy", "s", "continue",
		"CollectMode", "s", "inactive-or-failed",
		"TimeoutStopUSec", "t", STOP_TIMEOUT_USEC,
		/* Units stop in reverse order, so these two stop before the jobs do. */
		"Before", "as", 2, "cgquotad.service", "condor.service",
		0);
	/* clang-format on */
	if (r < 0)
		return fail(error, r, "systemd refused to start " SCOPE_UNIT ": %s",
			    failure.message);

	while (!outcome && r >= 0)
		r = bus_process_until(bus, USEC_INFINITY);
	if (r < 0)
		return fail_errno(error, r, "Cannot wait for systemd to start " SCOPE_UNIT);
	if (!text_equal(outcome, "done"))
		return fail(error, -EIO, "systemd could not start " SCOPE_UNIT ": %s", outcome);
	return 0;
}

int scope_open_cgroup(void)
{
	return cgroupfs_open(AT_FDCWD, SCOPE_PATH);
}

/* A cgroup that enables controllers for its children may have no process of its own. So the anchor
 * and the keeper each get a leaf cgroup. Returns a pidfd. */
static int move_to_leaf(pid_t pid, const char *leaf, Error *error)
{
	AUTO_CLOSE int scope = scope_open_cgroup();
	AUTO_CLOSE int pidfd = pidfd_open(pid, 0);

	if (scope < 0 || pidfd < 0 || (mkdirat(scope, leaf, 0755) < 0 && errno != EEXIST))
		return fail_errno(error, scope < 0 ? scope : -errno,
				  "Cannot create a cgroup for the %s in " SCOPE_UNIT, leaf);

	int r = cgroupfs_attach(scope, leaf, pid);
	if (r < 0)
		return fail_errno(error, r, "Cannot move the %s into " SCOPE_UNIT, leaf);
	r = cgroupfs_enable_controllers(scope);
	return r < 0 ? fail_errno(error, r, "Cannot enable controllers in " SCOPE_UNIT)
		     : take_fd(&pidfd);
}

static int return_pid(void *context, pid_t pid)
{
	return pid;
}

int scope_open(const char *keeper_program, Error *error)
{
	int r = scope_check_kernel(error);
	if (r < 0)
		return r;

	/* The anchor is in the scope itself if the last agent died just after starting it. */
	pid_t anchor = cgroupfs_each_process(AT_FDCWD, SCOPE_PATH, return_pid, NULL);
	bool scope_exists = anchor >= 0;
	if (anchor == 0)
		anchor = cgroupfs_each_process(AT_FDCWD, SCOPE_PATH "/" ANCHOR, return_pid, NULL);

	if (anchor <= 0)
		r = spawn(keeper_program, ANCHOR_NAME, &anchor, error);
	if (r >= 0 && !scope_exists)
		r = start_unit(anchor, error);
	return r < 0 ? r : move_to_leaf(anchor, ANCHOR, error);
}

int scope_replace_keeper(const char *keeper_program, Error *error)
{
	pid_t keeper;

	cgroupfs_write(AT_FDCWD, SCOPE_PATH "/" KEEPER "/cgroup.kill", "1");
	int r = spawn(keeper_program, keeper_program, &keeper, error);
	if (r >= 0)
		r = move_to_leaf(keeper, KEEPER, error);
	/* The keeper needs the CPU most when the jobs have taken all of it. */
	cgroupfs_write(AT_FDCWD, SCOPE_PATH "/" KEEPER "/cpu.weight", "10000");
	return r;
}

bool scope_has_keeper(void)
{
	return cgroupfs_read_value(AT_FDCWD, SCOPE_PATH "/" KEEPER "/cgroup.events", "populated");
}

static int kill_and_wait(void *context, pid_t pid)
{
	AUTO_CLOSE int pidfd = pidfd_open(pid, 0);

	if (pidfd >= 0 && pidfd_send_signal(pidfd, SIGKILL, NULL, 0) >= 0)
		poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, -1);
	return 0;
}

void scope_abandon(void)
{
	scope_set_paused(false);
	cgroupfs_each_process(AT_FDCWD, SCOPE_PATH "/" KEEPER, kill_and_wait, NULL);
	cgroupfs_each_process(AT_FDCWD, SCOPE_PATH "/" ANCHOR, kill_and_wait, NULL);
}

bool scope_excludes(pid_t pid)
{
	AUTO_FREE char *cgroup = process_cgroup(pid);

	return cgroup && !text_after(cgroup, SCOPE_CGROUP "/");
}

bool scope_is_paused(void)
{
	AUTO_CLOSE int scope = scope_open_cgroup();
	AUTO_FREE char *value = cgroupfs_get_attribute(scope, AGENT_ATTRIBUTE);

	return value && text_equal(value, PAUSED_VALUE);
}

int scope_set_paused(bool paused)
{
	AUTO_CLOSE int scope = scope_open_cgroup();

	if (scope < 0)
		return scope;
	return cgroupfs_set_attribute(scope, AGENT_ATTRIBUTE, paused ? PAUSED_VALUE : "");
}
