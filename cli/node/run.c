/* cgquota run. The command is a child that waits until the agent has placed it. This process stays
 * outside the job, so it outlives a kill and can say what happened. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "common/log.h"
#include "common/text.h"
#include "protocol/bus.h"
#include "protocol/record.h"

/* As timeout(1) and the shell have them. */
enum {
	EXIT_LIMIT = 124,
	EXIT_RUN_FAILED = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

typedef struct Launch {
	const char *user;
	const char *group;
	uint64_t cpus;
	uint64_t wish_usec;
	bool nice;
	char **command;
} Launch;

static int become(const char *user)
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

/* The gate closes without a byte if admission fails or the parent dies. */
__attribute__((noreturn)) static void run_child(const Launch *launch, int gate)
{
	char go;

	if (read(gate, &go, 1) != 1)
		_exit(EXIT_RUN_FAILED);

	int r = launch->user[0] && geteuid() == 0 ? become(launch->user) : 0;
	if (r < 0) {
		log_errno(r, "Cannot become %s", launch->user);
		_exit(EXIT_RUN_FAILED);
	}

	execvp(launch->command[0], launch->command);
	r = -errno;
	log_errno(r, "Cannot run %s", launch->command[0]);
	_exit(r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

/* The connection does not outlast this call: the bus allows each user only a few hundred. */
static int admit(const Launch *launch, pid_t child, uint64_t *id, Error *error)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	AUTO_CLOSE int pidfd = pidfd_open(child, 0);

	if (pidfd < 0)
		return fail_errno(error, -errno, "Cannot open a pidfd");

	int r = agent_call(&bus, "AdmitCommand", &reply, error, "hssttb", pidfd, launch->user,
			   launch->group, launch->cpus, launch->wish_usec, (int)launch->nice);
	if (r < 0)
		return r;
	r = sd_bus_message_read(reply, "t", id);
	return r < 0 ? fail_errno(error, r, "Cannot read cgquotad's answer") : 0;
}

static sigset_t block_signals(void)
{
	static const int relayed[] = { SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
				       SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(relayed); i++)
		sigaddset(&signals, relayed[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

/* Passes on what processes send. What the terminal sends has reached the child already. */
static int wait_for(pid_t child, const sigset_t *signals)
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
		log_warning("The command was killed, perhaps at a limit. %s", error.text);
	else if (json_text_at(job, "reason")[0])
		log_error("%s", json_text_at(job, "reason"));

	const char *end = json_text_at(job, "end_reason");
	bool limit = text_equal(end, end_reason_names[END_RUNTIME_LIMIT]) ||
		     text_equal(end, end_reason_names[END_CPU_LIMIT]);
	return limit ? EXIT_LIMIT : EXIT_SIGNAL_BASE + SIGKILL;
}

static int launch_job(const Launch *launch)
{
	uint64_t id = 0;
	Error error;
	int gate[2];

	/* Were SIGCHLD ignored, the child's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	pid_t child = pipe2(gate, O_CLOEXEC) < 0 ? -1 : fork();
	if (child < 0) {
		log_errno(-errno, "Cannot start a process");
		return EXIT_RUN_FAILED;
	}
	close(gate[child == 0 ? 1 : 0]);
	if (child == 0)
		run_child(launch, gate[0]);

	int r = admit(launch, child, &id, &error);
	sigset_t signals = block_signals();
	if (r >= 0 && write(gate[1], "", 1) != 1 && errno != EPIPE)
		r = fail_errno(&error, -errno, "Cannot start the command");
	close(gate[1]);

	int status = wait_for(child, &signals);
	if (conclude(r, &error) != EXIT_SUCCESS)
		return EXIT_RUN_FAILED;
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return WTERMSIG(status) == SIGKILL ? status_after_kill(id)
					   : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

int run_main(Usage *usage, int argc, char **argv)
{
	const char *cpus = "1", *max_runtime = "infinity";
	Launch launch = { .user = "", .group = "" };
	Error error;

	usage->options = (const Option[]){
		{ "group", "GROUP", "run in this declared group", .text = &launch.group },
		{ "user", "USER", "run as this user, and bill them (root only)",
		  .text = &launch.user },
		{ "cpus", "N", "ask for, and pay for, this many cores (1)", .text = &cpus },
		{ "max-runtime", "TIME", "stop sooner than the policy would",
		  .text = &max_runtime },
		{ "nice", NULL, "take only what ordinary jobs leave", .flag = &launch.nice },
		{ 0 },
	};
	usage->operands = "[--] COMMAND [ARGUMENT...]";
	usage->operand_count = -1;
	usage->failure_status = EXIT_RUN_FAILED;
	usage->example = "cgquota run --user alice --group Atlas --max-runtime 10min -- make -j4";
	launch.command = options_parse(usage, argc, argv);

	if (!text_to_count(cpus, 1, JOB_CPUS_MAX, &launch.cpus))
		usage_fail(usage, "--cpus takes a whole number from 1 to %d, not \"%s\"",
			   JOB_CPUS_MAX, cpus);
	if (duration_parse(max_runtime, &launch.wish_usec, &error) < 0)
		usage_fail(usage, "--max-runtime: %s", error.text);
	return launch_job(&launch);
}
