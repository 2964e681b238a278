#include "cgroup/job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "cgroup/files.h"
#include "common/text.h"
#include "os/process.h"

#define STARTER "starter"
#define PAYLOAD "htcondor" /* BASE_CGROUP in the HTCondor drop-in */
#define FREEZER "frozen"

/* HTCondor lets a job make cgroups of its own. This bounds what the agent must walk and remove. */
#define NESTED_DEPTH_MAX "64"
#define NESTED_COUNT_MAX "10000"

/* Helpers may fork while they are moved. BPF stops those that escape this many passes. */
#define MOVE_PASSES 8

/* The keeper's attribute stores these numbers. */
#define CAUSE_RUNTIME 1
#define CAUSE_CPU 2

static bool has_starter(const JobCgroup *cgroup)
{
	return cgroup->starter_id != 0;
}

/* On cgroup v2 the inode number is the id that BPF sees. */
static uint64_t id_of(int parent, const char *name)
{
	struct stat status;

	return fstatat(parent, name, &status, 0) < 0 ? 0 : status.st_ino;
}

int job_cgroup_open(const char *group_path, const char *name, JobCgroup **cgroup, Error *error)
{
	AUTO(job_cgroup_close) JobCgroup *opened = NEW(JobCgroup, 1);

	opened->path = string_format(CGROUP_MOUNT "%s/%s", group_path, name);
	opened->fd = cgroupfs_open(AT_FDCWD, opened->path);
	if (opened->fd < 0)
		return fail_errno(error, opened->fd, "Cannot open %s", opened->path);

	opened->id = id_of(opened->fd, ".");
	opened->starter_id = id_of(opened->fd, STARTER);
	*cgroup = TAKE(opened);
	return 0;
}

static int make_starter_and_payload(const char *path)
{
	AUTO_CLOSE int job = cgroupfs_open(AT_FDCWD, path);

	int r = job < 0 ? job : cgroupfs_enable_controllers(job);
	if (r >= 0)
		r = cgroupfs_write(job, "cgroup.max.depth", NESTED_DEPTH_MAX);
	if (r >= 0)
		r = cgroupfs_write(job, "cgroup.max.descendants", NESTED_COUNT_MAX);
	if (r >= 0 && (mkdirat(job, STARTER, 0755) < 0 || mkdirat(job, PAYLOAD, 0755) < 0))
		r = -errno;
	return r;
}

int job_cgroup_create(const char *group_path, uint64_t id, const JobKind *kind, JobCgroup **cgroup,
		      Error *error)
{
	AUTO_FREE char *name = string_format(JOB_CGROUP_PREFIX "%" PRIu64, id);
	AUTO_FREE char *path = string_format(CGROUP_MOUNT "%s/%s", group_path, name);

	if (mkdir(path, 0755) < 0)
		return fail_errno(error, -errno, "Cannot create %s", path);

	int r = kind->has_starter ? make_starter_and_payload(path) : 0;
	r = r < 0 ? fail_errno(error, r, "Cannot set up %s", path)
		  : job_cgroup_open(group_path, name, cgroup, error);
	if (r < 0)
		cgroupfs_remove_tree(AT_FDCWD, path);
	return r;
}

void job_cgroup_close(JobCgroup *cgroup)
{
	if (!cgroup)
		return;
	watch_free(cgroup->watch);
	closep(&cgroup->fd);
	free(cgroup->path);
	free(cgroup);
}

int job_cgroup_remove(const JobCgroup *cgroup)
{
	return cgroupfs_remove_tree(AT_FDCWD, cgroup->path);
}

int job_cgroup_attach(const JobCgroup *cgroup, pid_t pid)
{
	return cgroupfs_attach(cgroup->fd, has_starter(cgroup) ? STARTER : ".", pid);
}

static bool path_is_inside(const JobCgroup *cgroup, const char *path)
{
	const char *below = text_after(path, cgroup->path + strlen(CGROUP_MOUNT));

	return below && (*below == '\0' || *below == '/');
}

typedef struct Walk {
	ProcessVisitor visit;
	void *context;
} Walk;

/* Visits each process in the cgroup `name` and below, until a visit returns a positive value. */
static int walk_processes(void *context, int parent, const char *name)
{
	const Walk *walk = context;
	AUTO_CLOSE int cgroup = cgroupfs_open(parent, name);

	return cgroupfs_each_process(parent, name, walk->visit, walk->context) > 0 ||
	       cgroupfs_each_child(cgroup, walk_processes, context) > 0;
}

static int is_wanted(void *wanted, pid_t pid)
{
	return pid == *(const pid_t *)wanted;
}

bool job_cgroup_contains(const JobCgroup *cgroup, pid_t pid)
{
	AUTO_FREE char *path = process_cgroup(pid);

	if (path)
		return path_is_inside(cgroup, path);
	return walk_processes(&(Walk){ is_wanted, &pid }, cgroup->fd, ".");
}

int job_cgroup_save(const JobCgroup *cgroup, const Record *record, const SavedState *saved)
{
	AUTO_FREE char *text = saved_state_encode(record, saved);

	return cgroupfs_set_attribute(cgroup->fd, AGENT_ATTRIBUTE, text);
}

int job_cgroup_load(const JobCgroup *cgroup, Record *record, SavedState *saved, Error *error)
{
	AUTO_FREE char *text = cgroupfs_get_attribute(cgroup->fd, AGENT_ATTRIBUTE);

	if (!text)
		return fail(error, -ENODATA, "Its cgroup has no saved state.");
	int r = saved_state_decode(text, record, saved, error);
	return r < 0 ? fail(error, r, "Its saved state is damaged: %s", error->text) : 0;
}

int job_cgroup_write_keeper_stop(const JobCgroup *cgroup, KeeperStop stop)
{
	AUTO_FREE char *text = string_format(
		"cause %d\nsince %" PRIu64, stop.cause == END_CPU_LIMIT ? CAUSE_CPU : CAUSE_RUNTIME,
		stop.since_usec);

	return cgroupfs_set_attribute(cgroup->fd, KEEPER_ATTRIBUTE, text);
}

KeeperStop job_cgroup_read_keeper_stop(const JobCgroup *cgroup)
{
	AUTO_FREE char *text = cgroupfs_get_attribute(cgroup->fd, KEEPER_ATTRIBUTE);
	uint64_t cause = cgroupfs_value_of(text, "cause");

	if (cause == 0)
		return (KeeperStop){ 0 };
	return (KeeperStop){ cause == CAUSE_CPU ? END_CPU_LIMIT : END_RUNTIME_LIMIT,
			     cgroupfs_value_of(text, "since") };
}

typedef struct Events {
	bool populated;
	bool frozen;
} Events;

/* An unreadable cgroup counts as populated, unless it is gone. It never counts as frozen. */
static Events read_events(int parent, const char *name)
{
	AUTO_FREE char *file = string_format("%s/cgroup.events", name);
	AUTO_FREE char *text = cgroupfs_read(parent, file);

	if (!text)
		return (Events){ .populated = errno != ENOENT && errno != ENODEV };
	return (Events){ cgroupfs_value_of(text, "populated"), cgroupfs_value_of(text, "frozen") };
}

static int find_unfrozen_child(void *context, int parent, const char *name)
{
	Events events = read_events(parent, name);

	return events.populated && !events.frozen;
}

/* A process that is gone counts too, because it may have left a child that is not in the list. */
static int find_user_process(void *context, pid_t pid)
{
	return !process_started_as_root(pid);
}

/* HTCondor freezes its cgroup directly below the payload. The job cannot freeze that cgroup. */
static bool is_frozen_by_scheduler(const JobCgroup *cgroup)
{
	AUTO_CLOSE int payload = cgroupfs_open(cgroup->fd, PAYLOAD);

	return cgroupfs_each_child(payload, find_unfrozen_child, NULL) == 0 &&
	       cgroupfs_read_value(payload, "cgroup.events", "populated");
}

uint64_t job_cgroup_cpu_usec(const JobCgroup *cgroup)
{
	return cgroupfs_read_value(cgroup->fd, "cpu.stat", "usage_usec");
}

JobActivity job_cgroup_activity(const JobCgroup *cgroup)
{
	bool populated = read_events(cgroup->fd, ".").populated;

	if (!populated || !has_starter(cgroup))
		return (JobActivity){ .populated = populated, .payload_running = populated };

	bool running = read_events(cgroup->fd, PAYLOAD).populated;
	bool helpers = cgroupfs_each_process(cgroup->fd, STARTER, find_user_process, NULL) != 0;
	return (JobActivity){
		.populated = true,
		.helpers_running = helpers,
		.payload_running = running,
		.payload_done = !running && cgroupfs_read_value(cgroup->fd, PAYLOAD "/cpu.stat",
								"usage_usec") > 0,
		.suspended = running && !helpers && is_frozen_by_scheduler(cgroup),
	};
}

int job_cgroup_watch(JobCgroup *cgroup, sd_event *loop, void (*changed)(void *context),
		     void *context)
{
	return watch_new(loop, cgroup->fd, has_starter(cgroup) ? PAYLOAD : NULL, changed, context,
			 &cgroup->watch);
}

bool job_cgroup_is_watched(const JobCgroup *cgroup)
{
	return cgroup->watch && watch_is_complete(cgroup->watch);
}

/* io.stat has a line for each device: "8:0 rbytes=1 wbytes=2 ...". */
static uint64_t sum_over_devices(const char *text, const char *key)
{
	uint64_t sum = 0;

	for (const char *found = strstr(text, key); found; found = strstr(found + 1, key))
		sum += strtoull(found + strlen(key), NULL, 10);
	return sum;
}

int job_cgroup_measure_cpu(const JobCgroup *cgroup, Record *record)
{
	AUTO_FREE char *cpu = cgroupfs_read(cgroup->fd, "cpu.stat");
	if (!cpu)
		return -errno;

	record->cpu_usec = cgroupfs_value_of(cpu, "usage_usec");
	record->user_usec = cgroupfs_value_of(cpu, "user_usec");
	record->system_usec = cgroupfs_value_of(cpu, "system_usec");
	record->throttled_usec = cgroupfs_value_of(cpu, "throttled_usec");
	return 0;
}

void job_cgroup_measure_memory_and_disk(const JobCgroup *cgroup, Record *record)
{
	AUTO_FREE char *peak = cgroupfs_read(cgroup->fd, "memory.peak");
	if (peak)
		record->peak_memory_bytes = strtoull(peak, NULL, 10);

	AUTO_FREE char *io = cgroupfs_read(cgroup->fd, "io.stat");
	if (io) {
		record->read_bytes = sum_over_devices(io, " rbytes=");
		record->written_bytes = sum_over_devices(io, " wbytes=");
	}
}

int job_cgroup_write_cpu(const JobCgroup *cgroup, const CpuSetting *setting, Error *error)
{
	int r = cgroupfs_write(cgroup->fd, "cpu.max", setting->max);
	if (r >= 0)
		r = cgroupfs_write(cgroup->fd, "cpu.weight", setting->weight);
	return r < 0 ? fail_errno(error, r, "Cannot set the CPU share of %s", cgroup->path) : 0;
}

typedef struct Signal {
	const JobCgroup *cgroup;
	int number;
	bool (*is_for)(const struct Signal *signal, pid_t pid);
} Signal;

/* One of the job's cgroups must just have listed the process. */
static bool is_still_inside(const JobCgroup *cgroup, pid_t pid)
{
	AUTO_FREE char *path = process_cgroup(pid);

	return path ? path_is_inside(cgroup, path) : errno != ENOENT && errno != ESRCH;
}

/* The pidfd comes first: if the pid is reused after it, the signal goes nowhere. */
static int signal_process(void *context, pid_t pid)
{
	const Signal *signal = context;
	AUTO_CLOSE int pidfd = pidfd_open(pid, 0);

	if (pidfd >= 0 && is_still_inside(signal->cgroup, pid) && signal->is_for(signal, pid))
		pidfd_send_signal(pidfd, signal->number, NULL, 0);
	return 0;
}

static void signal_tree(Signal *signal, const char *name)
{
	walk_processes(&(Walk){ signal_process, signal }, signal->cgroup->fd, name);
}

static bool has_handler(const Signal *signal, pid_t pid)
{
	return process_catches(pid, signal->number);
}

void job_cgroup_warn(const JobCgroup *cgroup, int signal_number)
{
	signal_tree(&(Signal){ cgroup, signal_number, has_handler },
		    has_starter(cgroup) ? PAYLOAD : ".");
}

/* To the starter, SIGCONT is an order to end a suspension. */
static bool is_not_starter(const Signal *signal, pid_t pid)
{
	return !has_starter(signal->cgroup) || !process_started_as_root(pid);
}

void job_cgroup_continue(const JobCgroup *cgroup)
{
	signal_tree(&(Signal){ cgroup, SIGCONT, is_not_starter }, ".");
}

static const char *payload_freezer(const JobCgroup *cgroup)
{
	return has_starter(cgroup) ? PAYLOAD "/cgroup.freeze" : "cgroup.freeze";
}

int job_cgroup_freeze_payload(const JobCgroup *cgroup)
{
	return cgroupfs_write(cgroup->fd, payload_freezer(cgroup), "1");
}

typedef struct HelperMove {
	const JobCgroup *cgroup;
	size_t moved;
} HelperMove;

static int move_helper(void *context, pid_t pid)
{
	HelperMove *move = context;

	if (!process_started_as_root(pid) && is_still_inside(move->cgroup, pid) &&
	    cgroupfs_attach(move->cgroup->fd, FREEZER, pid) >= 0)
		move->moved++;
	return 0;
}

int job_cgroup_freeze_helpers(const JobCgroup *cgroup)
{
	HelperMove move = { cgroup, 1 };

	if (mkdirat(cgroup->fd, FREEZER, 0755) < 0 && errno != EEXIST)
		return -errno;

	int r = cgroupfs_write(cgroup->fd, FREEZER "/cgroup.freeze", "1");
	for (int pass = 0; r >= 0 && move.moved > 0 && pass < MOVE_PASSES; pass++) {
		move.moved = 0;
		r = cgroupfs_each_process(cgroup->fd, STARTER, move_helper, &move);
	}
	return r;
}

int job_cgroup_thaw(const JobCgroup *cgroup)
{
	int r = cgroupfs_write(cgroup->fd, FREEZER "/cgroup.freeze", "0");

	return r < 0 && r != -ENOENT ? r : cgroupfs_write(cgroup->fd, payload_freezer(cgroup), "0");
}

int job_cgroup_kill(const JobCgroup *cgroup)
{
	return cgroupfs_write(cgroup->fd, "cgroup.kill", "1");
}
