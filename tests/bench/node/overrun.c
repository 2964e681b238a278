/* A job that notes when it last ran, for the benchmark of runtime limits.
 *
 *   overrun FILE          under cgquota: the microseconds past its deadline
 *   overrun FILE CLOCK    under a peer: the time of its end, in microseconds of the "realtime" or
 *                         the "monotonic" clock */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "cgroup/job.h"
#include "common/memory.h"
#include "common/text.h"
#include "os/process.h"

#define HEAD_START_USEC (20 * USEC_PER_MSEC)

/* One write of a fixed width, so that no stop can tear it. */
static bool note(int file, uint64_t usec)
{
	char line[32];
	int length = snprintf(line, sizeof(line), "%20" PRIu64 "\n", usec);

	return pwrite(file, line, (size_t)length, 0) == length;
}

/* Each peer starts with SIGTERM. Ending at once, and leaving them the CPU, can only help them. */
static int await_term(int file, clockid_t clock)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	while (sigwaitinfo(&term, NULL) < 0)
		;
	return note(file, now_usec(clock)) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int find_deadline(uint64_t *deadline_usec, Error *error)
{
	AUTO(job_cgroup_close) JobCgroup *job = NULL;
	AUTO_FREE char *path = process_cgroup(getpid());
	char *name = path ? strstr(path, "/" JOB_CGROUP_PREFIX) : NULL;
	Record record;
	SavedState saved;

	if (!name)
		return fail(error, -ENOENT, "This is not a job of cgquota's");
	*name++ = '\0';
	name[strcspn(name, "/")] = '\0';
	int r = job_cgroup_open(path, name, &job, error);
	if (r < 0)
		return r;

	r = job_cgroup_load(job, &record, &saved, error);
	if (r >= 0)
		*deadline_usec = saved.clock.admitted_usec + saved.limits.max_runtime_usec;
	return r;
}

/* No job can catch cgquota's stop, so this one computes through its deadline. */
static int run_into_deadline(int file)
{
	uint64_t deadline = 0;
	Error error;

	if (find_deadline(&deadline, &error) < 0) {
		fprintf(stderr, "%s\n", error.text);
		return EXIT_FAILURE;
	}
	note(file, 0);
	usleep((useconds_t)usec_sub(deadline - HEAD_START_USEC, now_usec(CLOCK_MONOTONIC)));
	while (note(file, usec_sub(now_usec(CLOCK_MONOTONIC), deadline)))
		;
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	int file = argc > 1 ? open(argv[1], O_WRONLY | O_CREAT | O_CLOEXEC, 0644) : -1;

	if (file < 0) {
		fputs("Usage: overrun FILE [realtime|monotonic]\n", stderr);
		return 2;
	}
	if (argc == 2)
		return run_into_deadline(file);
	return await_term(file, text_equal(argv[2], "realtime") ? CLOCK_REALTIME : CLOCK_MONOTONIC);
}
