#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "os/live_file.h"
#include "tests/unit/support.h"

static Error error;

static void a_file_counts_only_while_its_writer_holds_it(void **state)
{
	const char *path = scratch_path("live");
	int held = -1;

	assert_null(live_file_read(path));
	assert_int_equal(live_file_write(path, "first", &held, &error), 0);
	assert_int_equal(live_file_write(path, "second", &held, &error), 0);
	AUTO_FREE char *text = live_file_read(path);
	assert_string_equal(text, "second");

	close(held);
	assert_null(live_file_read(path));
}

static void a_readers_lock_neither_passes_for_a_writer_nor_stops_one(void **state)
{
	write_scratch("locked", "stale");
	const char *path = scratch_path("locked");
	AUTO_CLOSE int reader = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int held = -1;

	assert_int_equal(fcntl(reader, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }), 0);
	assert_null(live_file_read(path));
	assert_int_equal(live_file_write(path, "fresh", &held, &error), 0);
	AUTO_FREE char *text = live_file_read(path);
	assert_string_equal(text, "fresh");
}

static void a_write_that_fails_leaves_no_old_text(void **state)
{
	AUTO_FREE char *path = string_copy(scratch_path("blocked"));
	AUTO_CLOSE int held = -1;

	assert_int_equal(live_file_write(path, "old", &held, &error), 0);
	assert_int_equal(mkdir(scratch_path("blocked.new"), 0700), 0);
	assert_int_equal(live_file_write(path, "new", &held, &error), -EEXIST);
	assert_contains(error.text, path);
	assert_null(live_file_read(path));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_counts_only_while_its_writer_holds_it),
		cmocka_unit_test(a_readers_lock_neither_passes_for_a_writer_nor_stops_one),
		cmocka_unit_test(a_write_that_fails_leaves_no_old_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
