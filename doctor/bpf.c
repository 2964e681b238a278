#include "doctor/bpf.h"

#include "bpf/programs.h"
#include "common/cleanup.h"
#include "os/file.h"

#define FTRACE_SWITCH "/proc/sys/kernel/ftrace_enabled"
#define ANOTHER_KERNEL                                                                             \
	"Boot Linux 6.1 or later as Debian configures it, without lockdown=confidentiality."

/* The programs are attached through ftrace, and stay attached, unheard, when it is turned off. */
static void check_ftrace(Checkup *checkup)
{
	AUTO_FREE char *setting = NULL;
	Error error;

	if (file_read_text(FTRACE_SWITCH, &setting, &error) < 0)
		checkup_fail(checkup, ANOTHER_KERNEL, "The kernel needs CONFIG_FUNCTION_TRACER. %s",
			     error.text);
	else if (setting[0] == '0')
		checkup_fail(checkup,
			     "sysctl kernel.ftrace_enabled=1, and the same in /etc/sysctl.d",
			     "ftrace is turned off, so the scheduler tick enforces no limit.");
}

void check_bpf(Checkup *checkup, bool agent_is_up)
{
	Error error;

	checkup->topic = "bpf";
	check_ftrace(checkup);
	int r = programs_check_kernel(&error);
	if (r >= 0 && !agent_is_up && geteuid() != 0)
		checkup_skip(checkup, RUN_AS_ROOT,
			     "Only root can try whether the kernel takes the programs.");
	else if (r >= 0 && !agent_is_up)
		r = programs_try(&error);
	if (r < 0)
		checkup_fail(checkup, ANOTHER_KERNEL, "%s", error.text);
	checkup_pass(checkup, "The kernel has BTF and ftrace, and takes the programs.");
}
