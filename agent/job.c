#include "agent/job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/pidfd.h>

#include "agent/api.h"
#include "agent/ledger.h"
#include "agent/measure.h"
#include "agent/review.h"
#include "agent/tree.h"
#include "common/text.h"
#include "os/process.h"

#define TIMER_ACCURACY_USEC USEC_PER_MSEC

static Job *job_new(Agent *agent, Branch *branch)
{
	Job *job = NEW(Job, 1);

	job->agent = agent;
	job->branch = branch;
	TAILQ_INSERT_TAIL(&agent->jobs, job, link);
	return job;
}

static void job_free(Job *job)
{
	TAILQ_REMOVE(&job->agent->jobs, job, link);
	sd_event_source_disable_unref(job->timer);
	sd_event_source_disable_unref(job->leader);
	job_cgroup_close(job->cgroup);
	free(job);
}

static void job_remove(Job *job)
{
	int r = job_cgroup_remove(job->cgroup);
	if (r < 0)
		log_job(job, LOG_WARNING, r, "Cannot remove its cgroup");
	kernel_forget_job(job->agent->kernel, job_cgroup_id(job->cgroup));
	job_free(job);
}

void job_retire(Job *job)
{
	job->stuck = job_cgroup_activity(job->cgroup).populated;
	if (job->stuck)
		return;

	/* A cgroup is empty a moment before its last task has left the CPU, and that is counted
	 * too. */
	uint64_t saved_usec = job->record.cpu_usec;
	job_cgroup_measure_cpu(job->cgroup, &job->record);
	if (job->record.cpu_usec > saved_usec)
		ledger_save(job->agent->ledger, job);
	else
		job_remove(job);
}

static void on_cgroup_change(void *job)
{
	job_review(job);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *job)
{
	job_review(job);
	return 0;
}

static int on_leader_exit(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Job *job = context;

	if (job_awaits_hold(job))
		api_announce_change(job->agent);
	job->leader = sd_event_source_disable_unref(job->leader);
	job_review(job);
	return 0;
}

/* Takes `leader`, a pidfd, which is negative if the first process has already ended. */
static int watch(Job *job, int leader)
{
	sd_event *loop = job->agent->loop;

	int r = leader < 0
			? 0
			: sd_event_add_io(loop, &job->leader, leader, EPOLLIN, on_leader_exit, job);
	if (job->leader)
		sd_event_source_set_io_fd_own(job->leader, true);
	else
		closep(&leader);

	if (r >= 0)
		r = sd_event_add_time(loop, &job->timer, CLOCK_MONOTONIC, USEC_INFINITY,
				      TIMER_ACCURACY_USEC, on_timer, job);
	if (r >= 0)
		r = sd_event_source_set_priority(job->timer, SD_EVENT_PRIORITY_IMPORTANT);
	if (r < 0)
		return r;

	r = job_cgroup_watch(job->cgroup, loop, on_cgroup_change, job);
	if (r < 0)
		log_job(job, LOG_WARNING, r, "Cannot watch its cgroup, and will poll it");
	return 0;
}

/* The process moves last, so that whenever the agent dies, it is either outside the job or inside
 * with its limits in force. */
static int confine(Job *job, int pidfd, Error *error)
{
	Agent *agent = job->agent;
	pid_t pid;

	int r = process_pid_of(pidfd, &pid);
	if (r < 0)
		return fail_errno(error, r, "The process to admit is gone");

	job->saved.leader_pid = (uint64_t)pid;
	job->saved.clock.admitted_usec = now_usec(CLOCK_MONOTONIC);
	job->record.admitted_usec = job->saved.clock.admitted_usec;
	/* Those that are offline too, since they may come online under the job. */
	job->record.node_cores = (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	job->record.started_usec = now_usec(CLOCK_REALTIME);
	job->record.attempt = job_cgroup_id(job->cgroup);
	job->record.processes = 1;
	date_steps_look(&agent->date_steps);
	if (job->record.state == JOB_STOPPING)
		job->saved.stopping_since_usec = job->saved.clock.admitted_usec;

	r = job_remember(job);
	if (r < 0)
		return fail_errno(error, r, "Cannot note the job on its cgroup");
	r = job_tell_kernel(job);
	if (r < 0)
		return r == -E2BIG
			       ? fail(error, r, "The node is at its limit of %d jobs",
				      KERNEL_JOBS_MAX)
			       : fail_errno(error, r, "Cannot give the job's limits to the kernel");

	int leader = fcntl(pidfd, F_DUPFD_CLOEXEC, 0);
	r = leader < 0 ? -errno : watch(job, leader);
	if (r < 0)
		return fail_errno(error, r, "Cannot watch the job");

	tree_rebalance(agent);
	/* Once more, since writing shares took time in which the pid could have changed hands. */
	r = process_pid_of(pidfd, &pid);
	if (r >= 0)
		r = job_cgroup_attach(job->cgroup, pid);
	return r < 0 ? fail_errno(error, r, "Cannot move process %d into the job", pid) : 0;
}

int job_admit(Agent *agent, const Group *group, const Record *record, const SavedState *saved,
	      int pidfd, Job **job, Error *error)
{
	Branch *branch;

	int r = tree_branch_for(agent, group, &branch, error);
	if (r < 0)
		return r;

	Job *admitted = job_new(agent, branch);
	admitted->record = *record;
	admitted->saved = *saved;
	admitted->record.id = ++agent->last_id;
	admitted->record.max_runtime_usec = saved->limits.max_runtime_usec;
	TEXT_COPY(admitted->record.node, agent->node);
	TEXT_COPY(admitted->record.boot, agent->boot);
	TEXT_COPY(admitted->record.group, group->name);

	r = job_cgroup_create(branch->path, admitted->record.id, job_is_scheduled(admitted),
			      &admitted->cgroup, error);
	if (r < 0) {
		job_free(admitted);
		return r;
	}
	r = confine(admitted, pidfd, error);
	if (r < 0) {
		job_remove(admitted);
		tree_rebalance(agent);
		return r;
	}

	log_job(admitted, LOG_INFO, 0, "Admitted with Cpus=%" PRIu64 " and MaxRuntime=%s",
		record->cpus, duration_format(saved->limits.max_runtime_usec).text);
	ledger_save(agent->ledger, admitted);
	job_review(admitted);
	if (job_is_scheduled(admitted))
		api_announce_change(agent);
	*job = admitted;
	return 0;
}

/* A pidfd, or -ESRCH if the first process has ended. Its pid may by now be anyone's. */
static int find_leader(const Job *job)
{
	pid_t pid = (pid_t)job->saved.leader_pid;
	AUTO_CLOSE int pidfd = pidfd_open(pid, 0);

	if (pidfd < 0)
		return errno == EINVAL ? -ESRCH : -errno;
	return job_cgroup_contains(job->cgroup, pid) ? take_fd(&pidfd) : -ESRCH;
}

static int restore(Job *job, const char *cgroup_name, Error *error)
{
	int r = job_cgroup_open(job->branch->path, cgroup_name, &job->cgroup, error);
	if (r < 0)
		return r;

	AUTO_FREE char *note = job_cgroup_note(job->cgroup);
	if (!note)
		return fail(error, -ENODATA, "it has no note");
	r = saved_state_decode(note, &job->record, &job->saved, error);
	if (r < 0)
		return fail(error, r, "its note is damaged: %s", error->text);

	int leader = find_leader(job);
	r = leader < 0 && leader != -ESRCH ? leader : watch(job, leader);
	return r < 0 ? fail_errno(error, r, "it cannot be watched") : 0;
}

void job_adopt(Agent *agent, Branch *branch, const char *cgroup_name)
{
	Job *job = job_new(agent, branch);
	Error error;

	/* The log goes by these if the note is missing. */
	job->record.id = strtoull(cgroup_name + strlen(JOB_CGROUP_PREFIX), NULL, 10);
	TEXT_COPY(job->record.group, branch->name);
	agent->last_id = MAX(agent->last_id, job->record.id);

	int r = restore(job, cgroup_name, &error);
	if (r == -ENODATA && !job_cgroup_activity(job->cgroup).populated) {
		/* The last agent died before it let any process in. */
		job_remove(job);
	} else if (r < 0) {
		log_job(job, LOG_ERR, 0,
			"Leaving %s/%s to the limits that the kernel has for it, as %s",
			branch->path, cgroup_name, error.text);
		agent->unadopted++;
		job_free(job);
	} else {
		job->adopted = true;
		ledger_save(agent->ledger, job);
	}
}
