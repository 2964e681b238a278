#include "bpf/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "jobs.skel.h"

#define PIN_FOLDER "/sys/fs/bpf/cgquota"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct Kernel {
	struct jobs_bpf *skeleton;
	struct ring_buffer *overruns;
	OverrunHandler on_overrun;
	void *context;
};

DEFINE_AUTO(Kernel, kernel_close);

__attribute__((format(printf, 2, 0))) static int log_libbpf(enum libbpf_print_level level,
							    const char *format, va_list arguments)
{
	/* Standard error keeps the verifier's many lines whole. */
	return level == LIBBPF_WARN ? vfprintf(stderr, format, arguments) : 0;
}

/* The rename drops the old program's last reference only once the new one runs. */
static int attach_and_pin(const struct bpf_program *program, Error *error)
{
	const char *name = bpf_program__name(program);
	AUTO_FREE char *path = string_format(PIN_FOLDER "/%s", name);
	AUTO_FREE char *staged = string_format("%s_new", path);

	unlink(staged);
	struct bpf_link *link = bpf_program__attach(program);
	if (!link)
		return fail_errno(error, -errno, "Cannot attach the BPF program %s", name);

	int r = bpf_link__pin(link, staged);
	if (r >= 0 && rename(staged, path) < 0)
		r = -errno;
	bpf_link__destroy(link);
	return r < 0 ? fail_errno(error, r, "Cannot pin %s", path) : 0;
}

static int on_ring_entry(void *context, void *entry, size_t size)
{
	const Kernel *kernel = context;

	kernel->on_overrun(kernel->context, *(const uint64_t *)entry);
	return 0;
}

int kernel_open(OverrunHandler on_overrun, void *context, Kernel **kernel, Error *error)
{
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.pin_root_path = PIN_FOLDER };
	AUTO(kernel_close) Kernel *opened = NEW(Kernel, 1);
	struct bpf_program *program;

	*opened = (Kernel){ .on_overrun = on_overrun, .context = context };
	libbpf_set_print(log_libbpf);

	if (access(KERNEL_BTF, R_OK) < 0)
		return fail_errno(error, -errno,
				  "The kernel needs CONFIG_DEBUG_INFO_BTF: " KERNEL_BTF);
	if (mkdir(PIN_FOLDER, 0700) < 0 && errno != EEXIST)
		return fail_errno(error, -errno, "Cannot create " PIN_FOLDER);

	opened->skeleton = jobs_bpf__open_opts(&options);
	int r = opened->skeleton ? jobs_bpf__load(opened->skeleton) : -errno;
	if (r < 0 || !opened->skeleton)
		return fail_errno(error, r, "The kernel refused the BPF programs");

	bpf_object__for_each_program (program, opened->skeleton->obj) {
		r = attach_and_pin(program, error);
		if (r < 0)
			return r;
	}

	opened->overruns = ring_buffer__new(bpf_map__fd(opened->skeleton->maps.overruns),
					    on_ring_entry, opened, NULL);
	if (!opened->overruns)
		return fail_errno(error, -errno, "Cannot open the BPF ring buffer");

	*kernel = TAKE(opened);
	return 0;
}

void kernel_close(Kernel *kernel)
{
	if (!kernel)
		return;
	ring_buffer__free(kernel->overruns);
	jobs_bpf__destroy(kernel->skeleton);
	free(kernel);
}

int kernel_event_fd(const Kernel *kernel)
{
	return ring_buffer__epoll_fd(kernel->overruns);
}

void kernel_dispatch(Kernel *kernel)
{
	ring_buffer__consume(kernel->overruns);
}

static int limits_fd(const Kernel *kernel)
{
	return bpf_map__fd(kernel->skeleton->maps.job_limits);
}

static int usage_fd(const Kernel *kernel)
{
	return bpf_map__fd(kernel->skeleton->maps.job_usage);
}

int kernel_set_job(Kernel *kernel, const KernelLimits *limits)
{
	int r = bpf_map_update_elem(usage_fd(kernel), &limits->job, &(KernelUsage){ 0 },
				    BPF_NOEXIST);
	if (r < 0 && r != -EEXIST)
		return r;
	return bpf_map_update_elem(limits_fd(kernel), &limits->job, limits, BPF_ANY);
}

void kernel_forget_job(Kernel *kernel, uint64_t job)
{
	bpf_map_delete_elem(limits_fd(kernel), &job);
	bpf_map_delete_elem(usage_fd(kernel), &job);
}

KernelUsage kernel_read_job(const Kernel *kernel, uint64_t job)
{
	KernelUsage usage = { 0 };

	bpf_map_lookup_elem(usage_fd(kernel), &job, &usage);
	return usage;
}

KernelLimits kernel_read_limits(const Kernel *kernel, uint64_t job)
{
	KernelLimits limits = { 0 };

	bpf_map_lookup_elem(limits_fd(kernel), &job, &limits);
	return limits;
}

int kernel_read_all(const Kernel *kernel, UsageHandler handle, void *context)
{
	AUTO_FREE uint64_t *jobs = NEW(uint64_t, KERNEL_JOBS_MAX);
	AUTO_FREE KernelUsage *usages = NEW(KernelUsage, KERNEL_JOBS_MAX);
	__u32 count = KERNEL_JOBS_MAX;
	uint64_t position;

	/* ENOENT says that this batch was the last. */
	int r = bpf_map_lookup_batch(usage_fd(kernel), NULL, &position, jobs, usages, &count, NULL);
	if (r < 0 && r != -ENOENT)
		return r;

	for (__u32 i = 0; i < count; i++)
		handle(context, jobs[i], &usages[i]);
	return 0;
}
