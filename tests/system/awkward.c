/* awkward MODE FILE: a job that tries to outlast its limit. Whenever any part of it computes, it
 * keeps the monotonic time in FILE, in microseconds. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"

static volatile uint64_t *last_computed;

static void compute(uint64_t usec)
{
	uint64_t end = now_usec(CLOCK_MONOTONIC) + usec;

	while ((*last_computed = now_usec(CLOCK_MONOTONIC)) < end)
		;
}

static void spin(void)
{
	compute(USEC_PER_DAY);
}

static void leave_daemons(void)
{
	for (int i = 0; i < 2; i++)
		if (fork() == 0) {
			if (setsid() > 0 && fork() == 0)
				spin();
			_exit(EXIT_SUCCESS);
		}
	pause();
}

/* No process lives long enough to be found by its pid. */
static void hop_by_forks(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	signal(SIGCHLD, SIG_IGN);
	for (int i = 0; i < 8; i++)
		if (fork() == 0) {
			do {
				kill(0, SIGCONT);
				compute(200);
			} while (fork() <= 0);
			_exit(EXIT_SUCCESS);
		}
	pause();
}

static void ignore_signals(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_IGN);
	spin();
}

static void wake_each_other(void)
{
	for (int i = 0; i < 3 && fork() != 0; i++)
		;
	for (;;) {
		kill(0, SIGCONT);
		compute(200);
	}
}

static void wake_by_timer(void)
{
	const struct timespec millisecond = { .tv_nsec = 1000000 };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC,
			 &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT },
			 &timer) == 0 &&
	    timer_settime(timer, 0, &(struct itimerspec){ millisecond, millisecond }, NULL) == 0)
		spin();
}

/* Ticks fall on whole multiples of their period. */
static void sleep_across_ticks(void)
{
	struct timespec period;

	clock_getres(CLOCK_MONOTONIC_COARSE, &period);
	uint64_t period_usec = (uint64_t)period.tv_nsec / NSEC_PER_USEC;
	for (;;) {
		uint64_t phase = now_usec(CLOCK_MONOTONIC) % period_usec;

		if (phase > period_usec / 10 && phase < period_usec / 2)
			compute(period_usec / 2 - phase);
		else
			usleep((useconds_t)((period_usec * 9 / 8 - phase) % period_usec));
	}
}

/* The kernel's polling thread does the computing. */
static void poll_a_ring(void)
{
	struct io_uring_params parameters = { .flags = IORING_SETUP_SQPOLL,
					      .sq_thread_idle = 1000000 };
	long ring = syscall(SYS_io_uring_setup, 8, &parameters);

	while (ring >= 0 &&
	       syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL, 0) >= 0) {
		compute(100);
		usleep(10000);
	}
}

/* This one does nothing wrong. It ends as soon as any signal stops or ends its busy child. */
static void stand_by(void)
{
	if (fork() == 0)
		spin();
	waitpid(-1, NULL, WUNTRACED);
}

static const struct {
	const char *name;
	void (*act)(void);
} modes[] = {
	{ "daemons", leave_daemons },  { "forks", hop_by_forks },  { "deaf", ignore_signals },
	{ "wakers", wake_each_other }, { "timer", wake_by_timer }, { "dodger", sleep_across_ticks },
	{ "ring", poll_a_ring },       { "bystander", stand_by },
};

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[2], O_RDWR | O_CREAT | O_CLOEXEC, 0644) : -1;

	if (fd < 0 || ftruncate(fd, sizeof(uint64_t)) < 0)
		return 2;
	last_computed = mmap(NULL, sizeof(uint64_t), PROT_WRITE, MAP_SHARED, fd, 0);
	setpgid(0, 0);
	for (size_t i = 0; i < COUNT_OF(modes); i++)
		if (text_equal(modes[i].name, argv[1]))
			modes[i].act();

	fprintf(stderr, "awkward %s has given up\n", argv[1]);
	return EXIT_FAILURE;
}
