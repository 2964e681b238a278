/* Checks that the kernel has the cgroup controllers and the BPF features that the agent needs. */
#include "bpf/programs.h"
#include "cgroup/files.h"
#include "cgroup/scope.h"
#include "doctor/checks.h"
#include "os/file.h"

#define FTRACE_SWITCH "/proc/sys/kernel/ftrace_enabled"
#define FIX_KERNEL                                                                                 \
	"Boot Linux 6.1 or later as Debian configures it, without lockdown=confidentiality."

void check_cgroups(Findings *findings)
{
	AUTO_CLOSE int scope = scope_open_cgroup();
	const char *missing = scope < 0 ? NULL : cgroupfs_missing_controller(scope);
	Error error;

	findings->topic = "cgroups";
	if (scope_check_kernel(&error) < 0)
		findings_fail(
			findings,
			"Boot with systemd.unified_cgroup_hierarchy=1, and without cgroup_disable=.",
			"%s", error.text);
	else if (missing)
		findings_fail(
			findings,
			"Remove the DisableControllers= line that this shows: systemctl cat -- -.slice " SCOPE_SLICE,
			"systemd does not give the %s controller to " SCOPE_UNIT ".", missing);
	findings_pass(findings, "cgroup v2 has the cpu, memory, io and pids controllers.");
}

/* The BPF programs need ftrace. If it is turned off, they stay attached but are never called. */
static void check_ftrace(Findings *findings)
{
	AUTO_FREE char *setting = NULL;
	Error error;

	if (file_read_text(FTRACE_SWITCH, &setting, &error) < 0)
		findings_fail(findings, FIX_KERNEL, "The kernel needs CONFIG_FUNCTION_TRACER. %s",
			      error.text);
	else if (setting[0] == '0')
		findings_fail(
			findings,
			"Run sysctl kernel.ftrace_enabled=1, and also put that setting in /etc/sysctl.d",
			"ftrace is turned off, so the kernel cannot stop a job at its limit.");
}

/* A running agent proves that the kernel accepts the programs. Otherwise they are test-loaded. */
void check_bpf(Findings *findings, bool agent_is_up)
{
	Error error;

	findings->topic = "bpf";
	check_ftrace(findings);
	int r = programs_check_kernel(&error);
	if (r >= 0 && !agent_is_up && geteuid() != 0)
		findings_skip(findings, RUN_AS_ROOT,
			      "Only root can try whether the kernel takes the programs.");
	else if (r >= 0 && !agent_is_up)
		r = programs_try(&error);
	if (r < 0)
		findings_fail(findings, FIX_KERNEL, "%s", error.text);
	findings_pass(findings, "The kernel has BTF and ftrace, and takes the programs.");
}
