#include "tests/unit/support.h"

#include "policy/loader/load.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

static char scratch_folder[] = "/tmp/cgquota-test.XXXXXX";
static unsigned short random_state[3];

void check_near(double actual, double expected, double tolerance, const char *what,
		const char *file, int line)
{
	if (actual == expected || fabs(actual - expected) <= tolerance)
		return;
	print_error("%s is %.12g, not %.12g\n", what, actual, expected);
	_fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("\"%s\" lacks \"%s\"\n", text ? text : "(null)", part);
	_fail(file, line);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	return remove(path);
}

__attribute__((constructor)) static void make_scratch_folder(void)
{
	allocated(mkdtemp(scratch_folder));
}

__attribute__((destructor)) static void remove_scratch_folder(void)
{
	nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", scratch_folder, name);
	return path;
}

void write_scratch(const char *name, const char *text)
{
	FILE *file = allocated(fopen(scratch_path(name), "we"));

	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

Policy *policy_from(const char *text)
{
	Policy *policy = NULL;
	Error error;

	write_scratch("policy.conf", text);
	if (policy_load(scratch_path("policy.conf"), &policy, &error) < 0)
		fail_msg("%s", error.text);
	return allocated(policy);
}

Error policy_error_from(const char *text)
{
	AUTO(policy_unref) Policy *policy = NULL;
	Error error = { "" };

	write_scratch("policy.conf", text);
	if (policy_load(scratch_path("policy.conf"), &policy, &error) >= 0)
		fail_msg("This loads: %.200s", text);
	return error;
}

Record sample_record(uint64_t id, const char *group, const char *user)
{
	Record record = {
		.node = "node1",
		.boot = "0123456789abcdef0123456789abcdef",
		.attempt = 1000 + id,
		.id = id,
		.cpus = 1,
		.node_cores = 64,
		.charge_factor = 1,
		.max_runtime_usec = USEC_INFINITY,
	};

	TEXT_COPY(record.group, group);
	TEXT_COPY(record.user, user);
	return record;
}

void random_seed(unsigned seed)
{
	random_state[0] = 0x330e;
	random_state[1] = (unsigned short)seed;
	random_state[2] = (unsigned short)(seed >> 16);
}

size_t random_below(size_t bound)
{
	return (size_t)random_up_to((double)bound);
}

double random_up_to(double bound)
{
	return erand48(random_state) * bound;
}
