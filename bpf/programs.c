#include "bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "bpf/shared.h"
#include "common/duration.h"
#include "common/memory.h"
#include "jobs.skel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define BPF_MOUNT "/sys/fs/bpf"

/* Each process of a job must meet a tick before all have stopped. A tenth of this time is too short
 * for a job of many processes, which would then be killed before its hold. */
#define KILL_AFTER_USEC_PER_CPU USEC_PER_SEC

typedef struct Pin {
	int fd;
	char *path;
} Pin;

struct Programs {
	struct jobs_bpf *skeleton;
	Pin *pins;
	size_t pin_count;
};

__attribute__((format(printf, 2, 0))) static int log_libbpf(enum libbpf_print_level level,
							    const char *format, va_list arguments)
{
	/* The verifier prints many lines, and our own log would cut them short. */
	return level == LIBBPF_WARN ? vfprintf(stderr, format, arguments) : 0;
}

static int make_folder(Error *error)
{
	if (mkdir(KERNEL_PIN_FOLDER, 0700) < 0 && errno != EEXIST)
		return fail_errno(error, -errno, "Cannot create " KERNEL_PIN_FOLDER);
	return 0;
}

int programs_check_kernel(Error *error)
{
	struct statfs mount;

	if (access(KERNEL_BTF, R_OK) < 0)
		return fail_errno(error, -errno,
				  "The kernel needs CONFIG_DEBUG_INFO_BTF: " KERNEL_BTF);
	if (statfs(BPF_MOUNT, &mount) < 0 || mount.f_type != BPF_FS_MAGIC)
		return fail(error, -EOPNOTSUPP,
			    BPF_MOUNT
			    " is not a BPF file system. The kernel needs CONFIG_BPF_SYSCALL.");
	return 0;
}

static int fail_refused(Error *error, int code, const char *what)
{
	return fail(
		error, code, "The kernel refused %s: %s. %s", what, strerror(-code),
		code == -EPERM || code == -EACCES
			? "cgquotad needs the bpf() call, CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN."
			: "cgquotad needs Linux 6.1, with CONFIG_FUNCTION_TRACER, CONFIG_SECURITY and CONFIG_CGROUP_BPF.");
}

/* The rename drops an old program's last reference only once the new one runs. */
static int replace_pin(const Pin *pin, Error *error)
{
	AUTO_FREE char *staged = string_format("%s_new", pin->path);

	unlink(staged);
	if (bpf_obj_pin(pin->fd, staged) < 0 || rename(staged, pin->path) < 0)
		return fail_errno(error, -errno, "Cannot pin %s", pin->path);
	return 0;
}

static const Pin *add_pin(Programs *programs, int fd, const char *name)
{
	APPEND(programs->pins, programs->pin_count,
	       ((Pin){ fd, string_format(KERNEL_PIN_FOLDER "/%s", name) }));
	return &programs->pins[programs->pin_count - 1];
}

/* The link stays open, so that the program runs on even if someone removes its pin. */
static int attach(Programs *programs, const struct bpf_program *program, int scope_fd, Error *error)
{
	const char *name = bpf_program__name(program);
	struct bpf_link *link = bpf_program__type(program) == BPF_PROG_TYPE_CGROUP_SKB
					? bpf_program__attach_cgroup(program, scope_fd)
					: bpf_program__attach(program);
	if (!link) {
		int code = -errno;
		AUTO_FREE char *what = string_format("to attach the BPF program %s", name);
		return fail_refused(error, code, what);
	}

	const Pin *pin = add_pin(programs, bpf_link__fd(link), name);
	bpf_link__disconnect(link);
	bpf_link__destroy(link);
	return replace_pin(pin, error);
}

static int load_skeleton(Programs *programs, Error *error)
{
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.pin_root_path = KERNEL_PIN_FOLDER };
	struct jobs_bpf *skeleton = programs->skeleton = jobs_bpf__open_opts(&options);

	if (!skeleton)
		return fail_errno(error, -errno, "Cannot read the BPF programs");

	skeleton->rodata->loaded_ns = now_usec(CLOCK_MONOTONIC) * NSEC_PER_USEC;
	skeleton->rodata->kill_after_ns =
		(uint64_t)sysconf(_SC_NPROCESSORS_ONLN) * KILL_AFTER_USEC_PER_CPU * NSEC_PER_USEC;
	int r = jobs_bpf__load(skeleton);
	return r < 0 ? fail_refused(error, r, "the BPF programs") : 0;
}

int programs_load(int scope_fd, Programs **programs, Error *error)
{
	Programs *loaded = *programs = NEW(Programs, 1);
	struct bpf_program *program;
	struct bpf_map *map;

	libbpf_set_print(log_libbpf);
	int r = programs_check_kernel(error);
	if (r >= 0)
		r = make_folder(error);
	if (r >= 0)
		r = load_skeleton(loaded, error);
	if (r < 0)
		return r;

	bpf_object__for_each_map (map, loaded->skeleton->obj)
		if (bpf_map__pin_path(map))
			add_pin(loaded, bpf_map__fd(map), bpf_map__name(map));
	bpf_object__for_each_program (program, loaded->skeleton->obj)
		if (r >= 0)
			r = attach(loaded, program, scope_fd, error);
	return r;
}

int programs_try(Error *error)
{
	struct bpf_map *map;

	libbpf_set_print(NULL);
	struct jobs_bpf *skeleton = jobs_bpf__open();
	if (!skeleton)
		return fail_errno(error, -errno, "Cannot read the BPF programs");

	bpf_object__for_each_map (map, skeleton->obj)
		bpf_map__set_pin_path(map, NULL);
	int r = jobs_bpf__load(skeleton);
	jobs_bpf__destroy(skeleton);
	return r < 0 ? fail_refused(error, r, "the BPF programs") : 0;
}

static int remove_pin(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

int programs_unpin(Error *error)
{
	if (nftw(KERNEL_PIN_FOLDER, remove_pin, 1, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
		return fail_errno(error, -errno, "Cannot remove " KERNEL_PIN_FOLDER);
	return 0;
}

int programs_repair(const Programs *programs, Error *error)
{
	int repairs = 0;

	for (const Pin *pin = programs->pins; pin < programs->pins + programs->pin_count; pin++) {
		if (access(pin->path, F_OK) == 0)
			continue;

		int r = make_folder(error);
		if (r >= 0)
			r = replace_pin(pin, error);
		if (r < 0)
			return r;
		repairs++;
	}
	return repairs;
}
