/* cgquota-withdraw: removes cgquota's limits and BPF programs from the kernel, before cgquota is
 * uninstalled. The jobs keep running without limits, and nothing is left when they end. */
#include <errno.h>
#include <math.h>

#include "bpf/kernel.h"
#include "bpf/programs.h"
#include "cgroup/groups.h"
#include "cgroup/job.h"
#include "cgroup/scope.h"
#include "common/log.h"
#include "os/options.h"
#include "protocol/bus.h"

#define KERNEL_DEFAULT_WEIGHT 100

typedef struct Withdrawal {
	Kernel *kernel; /* NULL if nothing is pinned */
	CpuSetting unlimited;
	bool failed;
} Withdrawal;

/* A failure for one job must not leave the others limited. A job that is gone is no failure. */
static void log_if_failed(Withdrawal *withdrawal, int result, const Error *error)
{
	if (result >= 0 || result == -ENOENT || result == -ENODEV)
		return;
	log_error("%s", error->text);
	withdrawal->failed = true;
}

/* The limits are removed first, or BPF would stop the job again. */
static void remove_bpf_limits(Kernel *kernel, const JobCgroup *job)
{
	KernelLimits none = {
		.job = job->id,
		.deadline_ns = KERNEL_NO_LIMIT,
		.cpu_budget_ns = KERNEL_NO_LIMIT,
	};

	kernel_set_job(kernel, &none);
	if (kernel_read_job(kernel, none.job).overrun != OVERRUN_NONE)
		job_cgroup_continue(job);
}

static int release_job(const Withdrawal *withdrawal, const char *group_path, const char *name,
		       Error *error)
{
	AUTO(job_cgroup_close) JobCgroup *job = NULL;

	int r = job_cgroup_open(group_path, name, &job, error);
	if (r < 0)
		return r;

	if (withdrawal->kernel)
		remove_bpf_limits(withdrawal->kernel, job);
	r = job_cgroup_thaw(job);
	return r < 0 ? fail_errno(error, r, "Cannot thaw %s/%s", group_path, name)
		     : job_cgroup_write_cpu(job, &withdrawal->unlimited, error);
}

static void visit_job(void *withdrawal, const char *group_path, const char *name)
{
	Error error;

	log_if_failed(withdrawal, release_job(withdrawal, group_path, name, &error), &error);
}

static void visit_group(void *context, const char *path)
{
	Withdrawal *withdrawal = context;
	Error error;

	log_if_failed(withdrawal, group_cgroup_write_cpu(path, &withdrawal->unlimited, &error),
		      &error);
}

static void release_tree(Withdrawal *withdrawal)
{
	AUTO_CLOSE int scope = scope_open_cgroup();
	Error error;

	if (scope < 0)
		return;
	if (kernel_open(KEEPER_ALARMS, NULL, NULL, &withdrawal->kernel, &error) < 0)
		withdrawal->kernel = NULL;
	log_if_failed(withdrawal, group_cgroups_init(&error), &error);
	group_cgroup_walk(SCOPE_CGROUP, &(TreeVisitor){ withdrawal, visit_group, visit_job });
}

static int check_allowed(Error *error)
{
	if (geteuid() != 0)
		return fail(error, -EPERM, "Only root may do this.");

	int r = agent_ask("GetStatus", NULL, error, "");
	if (r >= 0)
		return fail(error, -EBUSY, "cgquotad is running. First: systemctl stop cgquotad");
	return r == -EHOSTDOWN ? 0 : r;
}

int main(int argc, char **argv)
{
	static Withdrawal withdrawal;
	Error error;

	options_parse(&(Usage){ "cgquota-withdraw",
				.summary = "Free the running jobs, and unpin the BPF programs." },
		      argc, argv);
	if (check_allowed(&error) < 0) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}

	withdrawal.unlimited = cpu_setting(KERNEL_DEFAULT_WEIGHT, INFINITY);
	/* The keeper must end first, or it would freeze the thawed jobs again. */
	scope_abandon();
	release_tree(&withdrawal);
	log_if_failed(&withdrawal, programs_unpin(&error), &error);
	return withdrawal.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
