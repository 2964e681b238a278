/* cgquota run: runs a command as a job.
 *
 * The command is a child process, which waits until the agent has moved it into the job's cgroup.
 * This process stays outside the job, so it survives when the job is killed and can say why. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "cli/node/commands.h"
#include "common/log.h"
#include "common/text.h"
#include "protocol/bus.h"
#include "protocol/record.h"

/* These are the exit statuses of timeout(1) and of the shell. */
enum {
	EXIT_LIMIT = 124,
	EXIT_RUN_FAILED = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

typedef struct JobRequest {
	const char *user;
	const char *group;
	uint64_t cpus;
	uint64_t max_runtime_usec;
	bool nice;
	char **command;
} JobRequest;

static int switch_user(const char *user)
{
	errno = ENOENT;
	const struct passwd *account = getpwnam(user);

	if (!account || initgroups(account->pw_name, account->pw_gid) < 0 ||
	    setgid(account->pw_gid) < 0 || setuid(account->pw_uid) < 0)
		return -errno;
	setenv("HOME", account->pw_dir, true);
	setenv("USER", account->pw_name, true);
	setenv("LOGNAME", account->pw_name, true);
	return 0;
}

/* The pipe closes without a byte if the job is refused or the parent dies. */
__attribute__((noreturn)) static void run_child(const JobRequest *request, int start_pipe)
{
	char byte;

	if (read(start_pipe, &byte, 1) != 1)
		_exit(EXIT_RUN_FAILED);

	int r = request->user[0] && geteuid() == 0 ? switch_user(request->user) : 0;
	if (r < 0) {
		log_errno(r, "Cannot switch to the user %s", request->user);
		_exit(EXIT_RUN_FAILED);
	}

	execvp(request->command[0], request->command);
	r = -errno;
	log_errno(r, "Cannot run %s", request->command[0]);
	_exit(r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

/* The connection is closed at once, because the bus allows each user only a few hundred. */
static int admit(const JobRequest *request, pid_t child, uint64_t *id, Error *error)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	AUTO_CLOSE int pidfd = pidfd_open(child, 0);

	if (pidfd < 0)
		return fail_errno(error, -errno, "Cannot open a pidfd");

	int r = agent_call(&bus, "AdmitCommand", &reply, error, "hssttb", pidfd, request->user,
			   request->group, request->cpus, request->max_runtime_usec,
			   (int)request->nice);
	if (r < 0)
		return r;
	r = sd_bus_message_read(reply, "t", id);
	return r < 0 ? fail_errno(error, r, "Cannot read cgquotad's answer") : 0;
}

static sigset_t block_signals(void)
{
	static const int forwarded[] = { SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
					 SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(forwarded); i++)
		sigaddset(&signals, forwarded[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

/* Forwards the signals that processes send. The terminal's signals reach the child directly. */
static int wait_for_child(pid_t child, const sigset_t *signals)
{
	siginfo_t received;
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(signals, &received) > 0 && received.si_signo != SIGCHLD &&
		    received.si_code != SI_KERNEL)
			kill(child, received.si_signo);
	return status;
}

static int status_after_kill(uint64_t id)
{
	AUTO_JSON json_t *job = NULL;
	Error error;

	if (agent_ask("GetJob", &job, &error, "t", id) < 0)
		log_warning(
			"The command was killed. It may have reached a limit, but the agent cannot be asked. %s",
			error.text);
	else if (json_text_at(job, "reason")[0])
		log_error("%s", json_text_at(job, "reason"));

	const char *end = json_text_at(job, "end_reason");
	bool limit = text_equal(end, end_reason_names[END_RUNTIME_LIMIT]) ||
		     text_equal(end, end_reason_names[END_CPU_LIMIT]);
	return limit ? EXIT_LIMIT : EXIT_SIGNAL_BASE + SIGKILL;
}

/* Returns the exit status for this process. */
static int run_job(const JobRequest *request)
{
	uint64_t id = 0;
	Error error;
	int start_pipe[2];

	/* The child's exit status would be lost if SIGCHLD was inherited as ignored. */
	signal(SIGCHLD, SIG_DFL);
	pid_t child = pipe2(start_pipe, O_CLOEXEC) < 0 ? -1 : fork();
	if (child < 0) {
		log_errno(-errno, "Cannot start a process");
		return EXIT_RUN_FAILED;
	}
	close(start_pipe[child == 0 ? 1 : 0]);
	if (child == 0)
		run_child(request, start_pipe[0]);

	int r = admit(request, child, &id, &error);
	sigset_t signals = block_signals();
	if (r >= 0 && write(start_pipe[1], "", 1) != 1 && errno != EPIPE)
		r = fail_errno(&error, -errno, "Cannot start the command");
	close(start_pipe[1]);

	int status = wait_for_child(child, &signals);
	if (r < 0) {
		log_error("%s", error.text);
		return EXIT_RUN_FAILED;
	}
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return WTERMSIG(status) == SIGKILL ? status_after_kill(id)
					   : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

int run_main(Usage *usage, int argc, char **argv, Error *error)
{
	const char *cpus = "1", *max_runtime = "infinity";
	JobRequest request = { .user = "", .group = "" };

	usage->options = (const Option[]){
		{ "group", "GROUP", "run in this group of the policy", .text = &request.group },
		{ "user", "USER", "run as this user, and bill this user (only root may)",
		  .text = &request.user },
		{ "cpus", "N", "request this many cores, and be billed for them (default: 1)",
		  .text = &cpus },
		{ "max-runtime", "TIME",
		  "stop the job after this time, if that is sooner than the policy's limit",
		  .text = &max_runtime },
		{ "nice", NULL, "use only the CPU time that other jobs leave unused",
		  .flag = &request.nice },
		{ 0 },
	};
	usage->operands = "[--] COMMAND [ARGUMENT...]";
	usage->operand_count = -1;
	usage->failure_status = EXIT_RUN_FAILED;
	usage->example = "cgquota run --user alice --group Atlas --max-runtime 10min -- make -j4";
	request.command = options_parse(usage, argc, argv);

	if (!text_to_count(cpus, 1, JOB_CPUS_MAX, &request.cpus))
		usage_fail(usage, "--cpus takes a whole number from 1 to %d, not \"%s\"",
			   JOB_CPUS_MAX, cpus);
	if (duration_parse(max_runtime, &request.max_runtime_usec, error) < 0)
		usage_fail(usage, "--max-runtime: %s", error->text);
	exit(run_job(&request));
}
