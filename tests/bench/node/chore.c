/* chore compute|forks|pipe|tcp: prints the microseconds that one step of that work takes.
 *
 * It keeps to one CPU, where each message costs a context switch. Of many trials it prints the
 * first quartile, since whatever else the machine does can only add to a trial. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"

#define TRIALS 24
/* Ten ticks, so that each trial pays for them. */
#define TRIAL_USEC (40 * USEC_PER_MSEC)
#define TCP_MESSAGE_SIZE 1024

typedef struct Channel {
	int in, out;
	size_t message_size;
} Channel;

static bool compute(const Channel *unused)
{
	for (volatile int i = 0; i < 20000; i++)
		;
	return true;
}

static bool fork_and_wait(const Channel *unused)
{
	pid_t child = fork();

	if (child == 0)
		_exit(EXIT_SUCCESS);
	return child > 0 && waitpid(child, NULL, 0) == child;
}

static char message[TCP_MESSAGE_SIZE];

static bool exchange(const Channel *channel)
{
	return write(channel->out, message, channel->message_size) > 0 &&
	       read(channel->in, message, channel->message_size) > 0;
}

static bool start_echo(const Channel *near, const Channel *far)
{
	pid_t child = fork();

	if (child != 0)
		return child > 0;
	close(near->out);
	while (read(far->in, message, far->message_size) > 0 &&
	       write(far->out, message, far->message_size) > 0)
		;
	_exit(EXIT_SUCCESS);
}

static bool open_pipes(Channel *near)
{
	int there[2], back[2];

	if (pipe(there) < 0 || pipe(back) < 0)
		return false;
	*near = (Channel){ back[0], there[1], 1 };
	return start_echo(near, &(Channel){ there[0], back[1], 1 });
}

static bool open_connection(Channel *near)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *generic = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);

	if (listener < 0 || client < 0 || bind(listener, generic, size) < 0 ||
	    listen(listener, 1) < 0 || getsockname(listener, generic, &size) < 0 ||
	    connect(client, generic, size) < 0)
		return false;

	int server = accept(listener, NULL, NULL);
	*near = (Channel){ client, client, TCP_MESSAGE_SIZE };
	return server >= 0 && start_echo(near, &(Channel){ server, server, TCP_MESSAGE_SIZE });
}

static const struct {
	const char *name;
	bool (*prepare)(Channel *channel);
	bool (*step)(const Channel *channel);
} chores[] = {
	{ "compute", NULL, compute },
	{ "forks", NULL, fork_and_wait },
	{ "pipe", open_pipes, exchange },
	{ "tcp", open_connection, exchange },
};

static int compare_doubles(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static bool time_steps(bool (*step)(const Channel *channel), const Channel *channel)
{
	double usec_per_step[TRIALS];

	for (size_t trial = 0; trial < TRIALS; trial++) {
		uint64_t began = now_usec(CLOCK_MONOTONIC), spent = 0, steps = 0;

		for (; spent < TRIAL_USEC; spent = now_usec(CLOCK_MONOTONIC) - began, steps++)
			if (!step(channel))
				return false;
		usec_per_step[trial] = (double)spent / (double)steps;
	}
	qsort(usec_per_step, TRIALS, sizeof(double), compare_doubles);
	return printf("%.3f\n", usec_per_step[TRIALS / 4]) > 0;
}

static bool keep_to_last_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1, &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
}

int main(int argc, char **argv)
{
	Channel channel = { 0 };

	for (size_t i = 0; argc == 2 && i < COUNT_OF(chores); i++) {
		if (!text_equal(argv[1], chores[i].name))
			continue;
		if (keep_to_last_cpu() && (!chores[i].prepare || chores[i].prepare(&channel)) &&
		    time_steps(chores[i].step, &channel))
			return EXIT_SUCCESS;
		perror(argv[1]);
		return EXIT_FAILURE;
	}
	fputs("Usage: chore compute|forks|pipe|tcp\n", stderr);
	return 2;
}
