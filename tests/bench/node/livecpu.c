/* livecpu ROUNDS JOB_CGROUP...: reads the jobs' CPU time from the BPF map, and from each cpu.stat,
 * in turns. Prints the milliseconds of both for each round. */
#include <fcntl.h>
#include <stdio.h>

#include "bpf/kernel.h"
#include "cgroup/files.h"
#include "common/duration.h"
#include "common/memory.h"

static void add_job(void *total_ns, uint64_t job, const KernelUsage *usage)
{
	*(uint64_t *)total_ns += usage->cpu_ns;
}

static double msec_since(uint64_t began_usec)
{
	return (double)(now_usec(CLOCK_MONOTONIC) - began_usec) / USEC_PER_MSEC;
}

/* At its fastest: from folders that are already open, with one read and no parsing. */
static bool read_cpu_stats(const int *cgroups, int count)
{
	char text[BUFSIZ];

	for (int i = 0; i < count; i++) {
		AUTO_CLOSE int file = openat(cgroups[i], "cpu.stat", O_RDONLY | O_CLOEXEC);

		if (file < 0 || read(file, text, sizeof(text)) <= 0)
			return false;
	}
	return true;
}

static bool time_round(const Kernel *kernel, const int *cgroups, int count)
{
	uint64_t total_ns = 0, began = now_usec(CLOCK_MONOTONIC);

	if (kernel_read_all(kernel, add_job, &total_ns) != count)
		return false;
	double from_map = msec_since(began);

	began = now_usec(CLOCK_MONOTONIC);
	return read_cpu_stats(cgroups, count) &&
	       printf("%.3f %.3f\n", from_map, msec_since(began)) > 0;
}

int main(int argc, char **argv)
{
	static Kernel *kernel;
	Error error = { "Usage: livecpu ROUNDS JOB_CGROUP..." };

	if (argc < 3 || kernel_open(KEEPER_ALARMS, NULL, NULL, &kernel, &error) < 0) {
		fprintf(stderr, "%s\n", error.text);
		return EXIT_FAILURE;
	}

	int count = argc - 2;
	AUTO_FREE int *cgroups = NEW(int, (size_t)count);
	for (int i = 0; i < count; i++)
		cgroups[i] = cgroupfs_open(AT_FDCWD, argv[2 + i]);
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--)
		if (!time_round(kernel, cgroups, count)) {
			fputs("The cgroups are not those of the jobs in the map\n", stderr);
			return EXIT_FAILURE;
		}
	return EXIT_SUCCESS;
}
