/* killat N PID: kills the process as any of its threads is about to make the Nth system call that
 * changes something. It prints a line once it watches, and the call's number when it kills. */
#include <dirent.h>
#include <linux/bpf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "common/text.h"

static bool changes_something(const struct __ptrace_syscall_info *call)
{
	switch (call->entry.nr) {
	case SYS_bpf:
		return call->entry.args[0] == BPF_MAP_UPDATE_ELEM ||
		       call->entry.args[0] == BPF_MAP_DELETE_ELEM;
	case SYS_write:
		/* Eight bytes are one thread waking another. */
		return call->entry.args[2] != sizeof(uint64_t);
	case SYS_mkdir:
	case SYS_unlinkat:
	case SYS_fsetxattr:
	case SYS_sendmsg:
	case SYS_fsync:
	case SYS_fdatasync:
		return true;
	default:
		return false;
	}
}

static bool watch_threads(const char *pid)
{
	AUTO_FREE char *path = string_format("/proc/%s/task", pid);
	DIR *threads = opendir(path);
	bool watching = threads;
	uint64_t id;

	for (const struct dirent *entry; watching && (entry = readdir(threads));)
		if (text_to_count(entry->d_name, 1, INT32_MAX, &id))
			watching =
				ptrace(PTRACE_SEIZE, (pid_t)id, NULL, PTRACE_O_TRACESYSGOOD) == 0 &&
				ptrace(PTRACE_INTERRUPT, (pid_t)id, NULL, NULL) == 0;
	if (threads)
		closedir(threads);
	return watching;
}

int main(int argc, char **argv)
{
	struct __ptrace_syscall_info call;
	uint64_t left;
	int status;

	if (argc != 3 || !text_to_count(argv[1], 1, 1000, &left) || !watch_threads(argv[2]))
		return 2;
	puts("watching");
	fflush(stdout);

	for (pid_t thread; (thread = waitpid(-1, &status, __WALL)) > 0;) {
		if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(call), &call) > 0 &&
		    call.op == PTRACE_SYSCALL_INFO_ENTRY && changes_something(&call) &&
		    --left == 0) {
			printf("%lu\n", (unsigned long)call.entry.nr);
			return kill(thread, SIGKILL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
		}
		ptrace(PTRACE_SYSCALL, thread, NULL, NULL);
	}
	return EXIT_FAILURE;
}
