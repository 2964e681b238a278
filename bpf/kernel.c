#include "bpf/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "common/memory.h"

struct Kernel {
	int limits, usage, stray_total;
	int strays[2]; /* by StrayTable */
	struct ring_buffer *alarms;
	AlarmHandler on_alarm;
	void *context;
};

static int on_ring_entry(void *context, void *entry, size_t size)
{
	const Kernel *kernel = context;

	if (kernel->on_alarm)
		kernel->on_alarm(kernel->context, *(const uint64_t *)entry);
	return 0;
}

int kernel_open(const char *alarms, AlarmHandler on_alarm, void *context, Kernel **kernel,
		Error *error)
{
	Kernel *opened = *kernel = NEW(Kernel, 1);
	int ring;
	const struct {
		const char *name;
		int *fd;
	} maps[] = {
		{ "job_limits", &opened->limits },
		{ "job_usage", &opened->usage },
		{ "stray_total", &opened->stray_total },
		{ "stray_commands", &opened->strays[STRAYS_BY_COMMAND] },
		{ "stray_users", &opened->strays[STRAYS_BY_USER] },
		{ alarms, &ring },
	};

	for (size_t i = 0; i < COUNT_OF(maps); i++) {
		AUTO_FREE char *path = string_format(KERNEL_PIN_FOLDER "/%s", maps[i].name);

		*maps[i].fd = bpf_obj_get(path);
		if (*maps[i].fd < 0)
			return fail_errno(error, -errno, "Cannot open %s", path);
	}

	opened->on_alarm = on_alarm;
	opened->context = context;
	opened->alarms = ring_buffer__new(ring, on_ring_entry, opened, NULL);
	return opened->alarms ? 0 : fail_errno(error, -errno, "Cannot open the BPF ring buffer");
}

int kernel_event_fd(const Kernel *kernel)
{
	return ring_buffer__epoll_fd(kernel->alarms);
}

void kernel_dispatch(Kernel *kernel)
{
	ring_buffer__consume(kernel->alarms);
}

int kernel_set_job(Kernel *kernel, const KernelLimits *limits)
{
	int r = bpf_map_update_elem(kernel->usage, &limits->job, &(KernelUsage){ 0 }, BPF_NOEXIST);
	if (r < 0 && r != -EEXIST)
		return r;
	return bpf_map_update_elem(kernel->limits, &limits->job, limits, BPF_ANY);
}

void kernel_forget_job(Kernel *kernel, uint64_t job)
{
	bpf_map_delete_elem(kernel->limits, &job);
	bpf_map_delete_elem(kernel->usage, &job);
}

KernelUsage kernel_read_job(const Kernel *kernel, uint64_t job)
{
	KernelUsage usage = { 0 };

	bpf_map_lookup_elem(kernel->usage, &job, &usage);
	return usage;
}

KernelLimits kernel_read_limits(const Kernel *kernel, uint64_t job)
{
	KernelLimits limits = { 0 };

	bpf_map_lookup_elem(kernel->limits, &job, &limits);
	return limits;
}

/* Returns how many entries there are. */
static int read_map(int map, void *keys, void *values, __u32 capacity)
{
	uint64_t position;

	/* ENOENT says that this batch was the last. */
	int r = bpf_map_lookup_batch(map, NULL, &position, keys, values, &capacity, NULL);
	return r < 0 && r != -ENOENT ? r : (int)capacity;
}

int kernel_read_all(const Kernel *kernel, UsageHandler handle, void *context)
{
	/* Zeroing these would take as long as the read. */
	AUTO_FREE uint64_t *jobs = allocated(malloc(KERNEL_JOBS_MAX * sizeof(uint64_t)));
	AUTO_FREE KernelUsage *usages = allocated(malloc(KERNEL_JOBS_MAX * sizeof(KernelUsage)));
	int count = read_map(kernel->usage, jobs, usages, KERNEL_JOBS_MAX);

	for (int i = 0; i < count; i++)
		handle(context, jobs[i], &usages[i]);
	return count;
}

uint64_t kernel_stray_total_ns(const Kernel *kernel)
{
	uint64_t ns = 0;

	bpf_map_lookup_elem(kernel->stray_total, &(__u32){ 0 }, &ns);
	return ns;
}

int kernel_read_strays(const Kernel *kernel, StrayTable table, StrayHandler handle, void *context)
{
	AUTO_FREE StrayKey *keys = NEW(StrayKey, KERNEL_STRAYS_MAX);
	AUTO_FREE uint64_t *sums = NEW(uint64_t, KERNEL_STRAYS_MAX);
	int count = read_map(kernel->strays[table], keys, sums, KERNEL_STRAYS_MAX);

	for (int i = 0; i < count; i++)
		handle(context, &keys[i], sums[i]);
	return count;
}
