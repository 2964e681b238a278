/* The one program that the system tests run as a job.
 *
 *   workload spin SECONDS [THREADS]   keep THREADS busy for that much wall time
 *   workload spread SECONDS THREADS   the same, with the threads dealt out to the CPUs in turn
 *   workload burn SECONDS             use that much CPU time
 *   workload dodge SECONDS            the same in short bursts, sleeping across most ticks
 *   workload forks COUNT SECONDS      have COUNT children burn that much each, in turn
 *   workload pulse FILE               spin for ever, keeping the monotonic time in FILE
 *   workload hog MEBIBYTES            touch that much memory, and keep it for a minute
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compute_for(clockid_t clock, double seconds)
{
	double end = seconds_on(clock) + seconds;

	while (seconds_on(clock) < end)
		for (volatile int i = 0; i < 5000; i++)
			;
}

static pthread_barrier_t all_made;

/* Threads that spun at once would leave their maker little time to make the rest. */
static void *spin_thread(void *seconds)
{
	pthread_barrier_wait(&all_made);
	compute_for(CLOCK_MONOTONIC, *(const double *)seconds);
	return NULL;
}

/* The threads that the caller makes from now on start out bound to the same CPU. */
static bool take_turn_on_cpus(int turn)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((size_t)(turn % sysconf(_SC_NPROCESSORS_ONLN)), &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
}

static int spin(double seconds, int threads, bool spread)
{
	static double shared_seconds;
	pthread_t thread;

	shared_seconds = seconds;
	if (pthread_barrier_init(&all_made, NULL, (unsigned)threads) != 0)
		return EXIT_FAILURE;
	for (int i = 1; i <= threads; i++) {
		if (spread && !take_turn_on_cpus(i))
			return EXIT_FAILURE;
		if (i < threads && pthread_create(&thread, NULL, spin_thread, &shared_seconds) != 0)
			return EXIT_FAILURE;
	}
	spin_thread(&shared_seconds);
	return EXIT_SUCCESS;
}

static int dodge(double seconds)
{
	while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) < seconds) {
		compute_for(CLOCK_MONOTONIC, 0.001);
		usleep(1000);
	}
	return EXIT_SUCCESS;
}

static int forks(int count, double seconds)
{
	for (int i = 0; i < count; i++) {
		pid_t child = fork();
		if (child == 0) {
			compute_for(CLOCK_PROCESS_CPUTIME_ID, seconds);
			_exit(EXIT_SUCCESS);
		}
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

static int pulse(const char *path)
{
	FILE *file = fopen(path, "we");

	while (file) {
		rewind(file);
		fprintf(file, "%.4f\n", seconds_on(CLOCK_MONOTONIC));
		fflush(file);
		compute_for(CLOCK_MONOTONIC, 0.001);
	}
	return EXIT_FAILURE;
}

static int hog(size_t mebibytes)
{
	if (mmap(NULL, mebibytes << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		return EXIT_FAILURE;
	sleep(60);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	double first = argc > 2 ? strtod(argv[2], NULL) : 0;
	double second = argc > 3 ? strtod(argv[3], NULL) : 1;

	if (strcmp(mode, "spin") == 0)
		return spin(first, (int)second, false);
	if (strcmp(mode, "spread") == 0)
		return spin(first, (int)second, true);
	if (strcmp(mode, "burn") == 0) {
		compute_for(CLOCK_PROCESS_CPUTIME_ID, first);
		return EXIT_SUCCESS;
	}
	if (strcmp(mode, "dodge") == 0)
		return dodge(first);
	if (strcmp(mode, "forks") == 0)
		return forks((int)first, second);
	if (strcmp(mode, "pulse") == 0)
		return pulse(argv[2]);
	if (strcmp(mode, "hog") == 0)
		return hog((size_t)first);

	fputs("Usage: workload spin|spread|burn|dodge|forks|pulse|hog ARGUMENT...\n", stderr);
	return 2;
}
