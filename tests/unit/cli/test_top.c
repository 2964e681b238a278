/* Tests the rates, the tree and the keys of `cgquota top`. */
#include "cli/top/frame.h"
#include "cli/top/rates.h"
#include "display/screen.h"
#include "tests/unit/support.h"

static json_t *new_snapshot(double now, double cpu_seconds)
{
	return json_pack("{ss sn sb si sf sf s[] s[]}", "node", "node1", "trouble", "paused", false,
			 "cores", 8, "monotonic_seconds", now, "cpu_seconds", cpu_seconds, "groups",
			 "running");
}

static void add_group(json_t *snapshot, const char *name, int jobs, double cpu_seconds,
		      double throttled_seconds)
{
	json_array_append_new(
		json_object_get(snapshot, "groups"),
		json_pack("{ss si si so sf sf}", "name", name, "jobs", jobs, "granted_cores", jobs,
			  "cap_cores", throttled_seconds > 0 ? json_integer(jobs) : json_null(),
			  "cpu_seconds", cpu_seconds, "throttled_seconds", throttled_seconds));
}

static void add_job(json_t *snapshot, int id, const char *group, const char *user,
		    double cpu_seconds, double seconds_left)
{
	json_array_append_new(json_object_get(snapshot, "running"),
			      json_pack("{so ss ss ss si sf sf si}", "id", json_sprintf("%d", id),
					"group", group, "user", user, "state", "running",
					"granted_cores", 1, "cpu_seconds", cpu_seconds,
					"seconds_left", seconds_left, "wall_seconds", 90));
}

/* Two seconds, in which job 1 ends, job 5 begins, and the cgroup of B is created again. */
static json_t *sample_view(void)
{
	AUTO_JSON json_t *earlier = new_snapshot(100, 50), *later = new_snapshot(102, 59);

	add_group(earlier, "A", 2, 20, 1);
	add_group(earlier, "A.X", 1, 10, 0);
	add_group(earlier, "B", 1, 30, 0);
	add_job(earlier, 1, "B", "carol", 30, 5);
	add_job(earlier, 2, "A.X", "alice", 10, 7300);
	add_job(earlier, 3, "A", "bob", 10, 100000);
	add_job(earlier, 4, NO_GROUP, "root", 0, 32);

	add_group(later, "A", 3, 26, 2);
	add_group(later, "A.Idle", 0, 0, 0);
	add_group(later, "A.X", 1, 11, 0);
	add_group(later, "A.Y", 1, 1, 0);
	add_group(later, "B", 1, 2, 0);
	add_job(later, 2, "A.X", "alice", 11, 7298);
	add_job(later, 3, "a", "bob", 14, 99998);
	add_job(later, 4, NO_GROUP, "root", 0, 30);
	add_job(later, 5, "B", "eve\033[2J\n", 2, 600);
	add_job(later, 6, "A.Y", "dave", 1, 600);
	return top_rates(earlier, later);
}

static char *draw_frame(Frame *frame, size_t width, size_t height)
{
	TextStream stream;

	frame_draw(frame, &(Terminal){ width, .height = height }, text_stream_open(&stream));
	return text_stream_close(&stream);
}

static void the_tree_shows_rates_beside_shares(void **state)
{
	AUTO_JSON json_t *view = sample_view();
	AUTO_FREE char *text = draw_frame(&(Frame){ .view = view }, 72, 15);

	assert_contains(text, "node1  5 jobs  4.50 of 8 cores  ■■■■■■■■■■■·········");
	assert_string_equal(strstr(text, "JOB"),
			    "JOB  GROUP / USER  ENTITLED  USED              THROTTLED     LEFT\n"
			    "     <none>            1.00  0.00  ··········\n"
			    "  4  └ root            1.00  0.00  ··········                 30s\n"
			    "     A                 3.00  3.00  ■■■■■■■■■■       0.50\n"
			    "  3  ├ bob             1.00  2.00  ■■■■■■■■■+               1d 3h\n"
			    "     ├ X               1.00  0.50  ■■■■■·····\n"
			    "  2  │ └ alice         1.00  0.50  ■■■■■·····             2h 1min\n"
			    "     └ Y               1.00  0.50  ■■■■■·····\n"
			    "  6    └ dave          1.00  0.50  ■■■■■·····               10min\n"
			    "     B                 1.00  1.00  ■■■■■■■■■■\n"
			    "  5  └ eve?[2J?        1.00  1.00  ■■■■■■■■■■               10min\n"
			    "\n"
			    "q quit   s sort: id   g hide jobs");
}

static void the_first_answer_has_no_rates(void **state)
{
	AUTO_JSON json_t *snapshot = new_snapshot(100, 50);

	add_job(snapshot, 1, NO_GROUP, "root", 30, 5);
	AUTO_JSON json_t *view = top_rates(NULL, snapshot);
	AUTO_FREE char *text = json_to_text(view);

	assert_contains(text, "\"used_cores\":null");
	assert_null(strstr(text, "\"used_cores\":0"));
}

static json_t *thousand_jobs_view(void)
{
	AUTO_JSON json_t *snapshot = new_snapshot(100, 0);

	add_group(snapshot, "A", 1000, 0, 0);
	for (int id = 1; id <= 1000; id++)
		add_job(snapshot, id, "A", "とてもとても長い名前の利用者", 0, 2000 - id);
	return top_rates(NULL, snapshot);
}

static void expect_after(Frame *frame, int key, const char *part)
{
	frame_press(frame, key);
	AUTO_FREE char *text = draw_frame(frame, 100, 14);
	assert_contains(text, part);
}

static void a_thousand_jobs_scroll_sort_and_hide(void **state)
{
	AUTO_JSON json_t *view = thousand_jobs_view();
	Frame frame = { .view = view };

	expect_after(&frame, PRESSED_UP, " 1-10 of 1001");
	expect_after(&frame, PRESSED_PAGE_DOWN, " 11-20 of 1001");
	expect_after(&frame, PRESSED_END, "1000  └");
	expect_after(&frame, PRESSED_DOWN, " 992-1001 of 1001");
	expect_after(&frame, PRESSED_UP, " 991-1000 of 1001");
	expect_after(&frame, 's', "sort: used");
	expect_after(&frame, 's', "sort: left");
	expect_after(&frame, PRESSED_HOME, "1000  ├");
	expect_after(&frame, PRESSED_END, "   1  └");
	expect_after(&frame, 'g', "1000 jobs\n\n\n");
}

static void any_screen_is_filled_exactly_whatever_was_pressed(void **state)
{
	AUTO_JSON json_t *view = sample_view();
	Frame frame = { .failure = { "cgquotad is not running.\n\033[2J See: systemctl status" } };

	random_seed(3);
	for (int round = 0; round < 300; round++) {
		size_t width = 20 + random_below(120), height = 5 + random_below(20), lines = 0;

		frame.view = round % 10 == 0 ? NULL : view;
		frame_press(&frame, random_below(2) ? PRESSED_UP + (int)random_below(6)
						    : "sg x"[round % 4]);
		AUTO_FREE char *text = draw_frame(&frame, width, height);
		assert_null(strchr(text, '\033'));
		for (char *rest = text, *line; (line = strsep(&rest, "\n")); lines++)
			assert_in_range(text_width(line), 0, width);
		assert_int_equal(lines, height);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tree_shows_rates_beside_shares),
		cmocka_unit_test(the_first_answer_has_no_rates),
		cmocka_unit_test(a_thousand_jobs_scroll_sort_and_hide),
		cmocka_unit_test(any_screen_is_filled_exactly_whatever_was_pressed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
