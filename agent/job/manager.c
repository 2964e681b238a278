#include "agent/job/manager.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/pidfd.h>

#include "agent/job/review.h"
#include "cgroup/groups.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "os/process.h"

#define REFRESHES_PER_FULL_REVIEW 10

static Job *add_job(JobManager *manager, TreeGroup *group)
{
	Job *job = NEW(Job, 1);

	job->context = &manager->context;
	job->group = group;
	group->references++;
	TAILQ_INSERT_TAIL(&manager->list, job, link);
	return job;
}

static void free_job(JobManager *manager, Job *job)
{
	TAILQ_REMOVE(&manager->list, job, link);
	job->group->references--;
	sd_event_source_disable_unref(job->timer);
	sd_event_source_disable_unref(job->leader);
	job_cgroup_close(job->cgroup);
	free(job);
}

static void remove_job(JobManager *manager, Job *job)
{
	int r = job_cgroup_remove(job->cgroup);
	if (r < 0)
		log_job(job, LOG_WARNING, r, "Cannot remove its cgroup");
	kernel_forget_job(manager->context.kernel, job->cgroup->id);
	free_job(manager, job);
}

void jobs_retire(JobManager *manager, Job *job)
{
	job->is_stuck = job_cgroup_activity(job->cgroup).populated;
	if (job->is_stuck)
		return;

	/* A cgroup is empty just before its last task leaves the CPU. That time counts too. */
	uint64_t saved_usec = job->record.cpu_usec;
	job_cgroup_measure_cpu(job->cgroup, &job->record);
	if (job->record.cpu_usec > saved_usec)
		job_request_spooling(job);
	else
		remove_job(manager, job);
}

Job *jobs_find(const JobManager *manager, uint64_t id)
{
	Job *job;

	TAILQ_FOREACH (job, &manager->list, link)
		if (job->record.id == id)
			break;
	return job;
}

static Job *find_by_cgroup(const JobManager *manager, uint64_t cgroup_id)
{
	Job *job;

	TAILQ_FOREACH (job, &manager->list, link)
		if (job->record.attempt == cgroup_id)
			break;
	return job;
}

void jobs_update_shares(JobManager *manager)
{
	manager->context.changes.shares = false;
	shares_update(&manager->shares, &manager->tree, &manager->list, &manager->context);
}

void jobs_verify_shares(JobManager *manager)
{
	shares_detect_changes(&manager->shares, &manager->tree, &manager->list);
	jobs_update_shares(manager);
}

static void start_record(Job *job, pid_t pid)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);
	Record *record = &job->record;

	job->saved.leader_pid = (uint64_t)pid;
	job->saved.clock.admitted_usec = record->admitted_usec = now;
	if (record->state == JOB_STOPPING)
		job->saved.stopping_since_usec = now;
	record->started_usec = now_usec(CLOCK_REALTIME);
	record->max_runtime_usec = job->saved.limits.max_runtime_usec;
	/* Offline cores count too, because they may come online while the job runs. */
	record->node_cores = (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	record->attempt = job->cgroup->id;
	record->processes = 1;
}

/* The process moves last. So whenever the agent dies, the process is either outside the job, or
 * inside with its limits in force. */
static int confine(JobManager *manager, Job *job, int pidfd, Error *error)
{
	pid_t pid;

	int r = process_pid_of(pidfd, &pid);
	if (r < 0)
		return fail_errno(error, r, "The process to admit is gone");

	start_record(job, pid);
	r = job_cgroup_save(job->cgroup, &job->record, &job->saved);
	if (r < 0)
		return fail_errno(error, r, "Cannot save the job's state on its cgroup");
	r = job_set_kernel_limits(job, false);
	if (r == -E2BIG)
		return fail(error, r, "The node is at its limit of %d jobs", KERNEL_JOBS_MAX);
	if (r < 0)
		return fail_errno(error, r, "Cannot give the job's limits to the kernel");

	int leader = fcntl(pidfd, F_DUPFD_CLOEXEC, 0);
	r = leader < 0 ? -errno : job_watch(job, leader);
	if (r < 0)
		return fail_errno(error, r, "Cannot watch the job");

	jobs_update_shares(manager);
	/* Writing the shares took time, in which the pid could have been reused. */
	r = process_pid_of(pidfd, &pid);
	if (r >= 0)
		r = job_cgroup_attach(job->cgroup, pid);
	return r < 0 ? fail_errno(error, r, "Cannot move process %d into the job", pid) : 0;
}

int jobs_admit(JobManager *manager, const Group *group, const Record *record,
	       const SavedState *saved, int pidfd, Job **job, Error *error)
{
	TreeGroup *parent;

	int r = tree_ensure_group(&manager->tree, group, &parent, error);
	if (r < 0)
		return r;

	Job *admitted = add_job(manager, parent);
	admitted->record = *record;
	admitted->saved = *saved;
	admitted->record.id = ++manager->last_id;
	TEXT_COPY(admitted->record.group, group->name);

	r = job_cgroup_create(parent->path, admitted->record.id, job_kind_of(record),
			      &admitted->cgroup, error);
	if (r < 0) {
		free_job(manager, admitted);
		return r;
	}
	r = confine(manager, admitted, pidfd, error);
	if (r < 0) {
		remove_job(manager, admitted);
		jobs_update_shares(manager);
		return r;
	}

	log_job(admitted, LOG_INFO, 0, "Admitted with Cpus=%" PRIu64 " and MaxRuntime=%s",
		record->cpus, duration_format(saved->limits.max_runtime_usec).text);
	job_request_spooling(admitted);
	job_review(admitted);
	manager->context.changes.slots |= job_has_slot(admitted);
	*job = admitted;
	return 0;
}

/* Returns a pidfd, or -ESRCH if the first process has ended. Its pid may have been reused. */
static int open_leader(const Job *job)
{
	pid_t pid = (pid_t)job->saved.leader_pid;
	AUTO_CLOSE int pidfd = pidfd_open(pid, 0);

	if (pidfd < 0)
		return errno == EINVAL ? -ESRCH : -errno;
	return job_cgroup_contains(job->cgroup, pid) ? take_fd(&pidfd) : -ESRCH;
}

static int restore(Job *job, const char *cgroup_name, Error *error)
{
	int r = job_cgroup_open(job->group->path, cgroup_name, &job->cgroup, error);
	if (r >= 0)
		r = job_cgroup_load(job->cgroup, &job->record, &job->saved, error);
	if (r < 0)
		return r;

	int leader = open_leader(job);
	r = leader < 0 && leader != -ESRCH ? leader : job_watch(job, leader);
	return r < 0 ? fail_errno(error, r, "Cannot watch it") : 0;
}

static void adopt_job(void *context, const char *group_path, const char *cgroup_name)
{
	JobManager *manager = context;
	Job *job = add_job(manager, tree_find_path(&manager->tree, group_path));
	Error error;

	/* The log needs these two if the saved state is missing. */
	job->record.id = strtoull(cgroup_name + strlen(JOB_CGROUP_PREFIX), NULL, 10);
	TEXT_COPY(job->record.group, job->group->name);
	manager->last_id = MAX(manager->last_id, job->record.id);

	int r = restore(job, cgroup_name, &error);
	if (r == -ENODATA && !job_cgroup_activity(job->cgroup).populated) {
		/* The last agent died before it had moved a process in. */
		remove_job(manager, job);
	} else if (r < 0) {
		log_job(job, LOG_ERR, 0,
			"Cannot adopt %s/%s, so only the kernel enforces its limits. %s",
			group_path, cgroup_name, error.text);
		manager->unadopted++;
		free_job(manager, job);
	} else {
		job->just_adopted = true;
		job_request_spooling(job);
	}
}

static void adopt_group(void *context, const char *path)
{
	JobManager *manager = context;

	tree_adopt_group(&manager->tree, path);
}

/* A provisional policy enforces nothing, and a running job would lose its limits for good. */
static void review_all(JobManager *manager, bool is_new_policy)
{
	Job *job;

	TAILQ_FOREACH (job, &manager->list, link) {
		if (is_new_policy && !manager->context.policy->is_provisional)
			job_follow_policy(job);
		job_review(job);
	}
	jobs_update_shares(manager);
}

static void forget_if_unknown(void *context, uint64_t cgroup_id, const KernelUsage *usage)
{
	JobManager *manager = context;

	if (!find_by_cgroup(manager, cgroup_id))
		kernel_forget_job(manager->context.kernel, cgroup_id);
}

int jobs_adopt(JobManager *manager, Error *error)
{
	manager->context.paused = scope_is_paused();

	int r = group_cgroup_walk(SCOPE_CGROUP, &(TreeVisitor){ manager, adopt_group, adopt_job });
	if (r < 0)
		return fail_errno(error, r, "Cannot read the cgroups in " SCOPE_UNIT);

	review_all(manager, true);
	if (manager->unadopted == 0)
		kernel_read_all(manager->context.kernel, forget_if_unknown, manager);
	jobs_measure(manager);
	return 0;
}

void jobs_set_policy(JobManager *manager, Policy *policy)
{
	policy_unref(manager->context.policy);
	manager->context.policy = policy;
	review_all(manager, true);
}

int jobs_set_paused(JobManager *manager, bool paused, Error *error)
{
	int r = scope_set_paused(paused);
	if (r < 0)
		return fail_errno(error, r, "Cannot save the pause on " SCOPE_UNIT);

	manager->context.paused = paused;
	log_warning("The admin %s enforcement", paused ? "paused" : "resumed");
	review_all(manager, false);
	return 0;
}

void jobs_measure(JobManager *manager)
{
	Job *job;

	TAILQ_FOREACH (job, &manager->list, link)
		job_measure(job);
}

/* Cores may go online or offline, and the date may step, at any time. */
static void read_cores_and_date(JobManager *manager)
{
	manager->shares.cores = (double)sysconf(_SC_NPROCESSORS_ONLN);
	date_steps_update(&manager->context.date_steps, now_usec(CLOCK_REALTIME),
			  now_usec(CLOCK_MONOTONIC));
}

void jobs_refresh(JobManager *manager, bool is_flush)
{
	Job *job;

	read_cores_and_date(manager);
	manager->refresh_count += !is_flush;
	TAILQ_FOREACH (job, &manager->list, link)
		if (is_flush || !job->is_steady ||
		    (job->record.id + manager->refresh_count) % REFRESHES_PER_FULL_REVIEW == 0) {
			job_review(job);
			job_measure(job);
		} else {
			job_measure_charge(job, now_usec(CLOCK_MONOTONIC));
		}
	if (!is_flush)
		tree_prune(&manager->tree);
}

static void on_alarm(void *manager, uint64_t cgroup_id)
{
	Job *job = find_by_cgroup(manager, cgroup_id);

	if (job)
		job_review(job);
}

static int on_kernel_event(sd_event_source *source, int fd, uint32_t events, void *kernel)
{
	kernel_dispatch(kernel);
	return 0;
}

int jobs_open_kernel(JobManager *manager, Error *error)
{
	JobContext *context = &manager->context;
	sd_event_source *alarms;

	int r = kernel_open(AGENT_ALARMS, on_alarm, manager, &context->kernel, error);
	if (r < 0)
		return r;

	r = sd_event_add_io(context->loop, &alarms, kernel_event_fd(context->kernel), EPOLLIN,
			    on_kernel_event, context->kernel);
	if (r >= 0)
		r = sd_event_source_set_priority(alarms, SD_EVENT_PRIORITY_IMPORTANT);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void jobs_init(JobManager *manager, sd_event *loop, Policy *policy)
{
	*manager = (JobManager){ .context = { .loop = loop, .policy = policy } };
	TAILQ_INIT(&manager->list);
	tree_init(&manager->tree);
	read_cores_and_date(manager);
}
