/* Tests how tables fit a terminal, and what they look like in a pipe. */
#include <pty.h>

#include "display/table.h"
#include "tests/unit/support.h"

static char *print_to_text(Grid *grid, size_t width)
{
	TextStream stream;

	grid_print(grid, &(Terminal){ .width = width }, text_stream_open(&stream));
	return text_stream_close(&stream);
}

static void expect_at_width(size_t width, const char *expected)
{
	static const char *const cells[] = {
		"node17.cluster.example.org", NO_VALUE, "1234567", "The spool cannot be written",
		"日本語の名前がとても長い",   NO_VALUE, "8",       "",
	};
	AUTO(grid_free) Grid *grid = grid_new();

	grid_add_column(grid, "NODE", CONTENT_NAME);
	grid_add_column(grid, "END", CONTENT_ID);
	grid_add_column(grid, "JOBS", CONTENT_NUMBER);
	grid_add_column(grid, "WHY", CONTENT_SENTENCE);
	for (size_t i = 0; i < COUNT_OF(cells); i++)
		grid_add_cell(grid, cells[i], STYLE_BAD);

	AUTO_FREE char *text = print_to_text(grid, width);
	assert_string_equal(text, expected);
}

static void a_table_gives_up_what_matters_least_first(void **state)
{
	expect_at_width(69,
			"NODE                        END     JOBS  WHY\n"
			"node17.cluster.example.org  -    1234567  The spool cannot be written\n"
			"日本語の名前がとても長い    -          8\n");
	expect_at_width(60, "NODE                           JOBS  WHY\n"
			    "node17.cluster.example.org  1234567  The spool cannot be wr…\n"
			    "日本語の名前がとても長い          8\n");
	expect_at_width(43, "NODE             JOBS  WHY\n"
			    "node17…e.org  1234567  The spool cannot be…\n"
			    "日本語…長い         8\n");
	expect_at_width(41, "NODE            JOBS WHY\n"
			    "node17…e.org 1234567 The spool cannot be…\n"
			    "日本語…長い        8\n");
	expect_at_width(35, "NODE                           JOBS\n"
			    "node17.cluster.example.org  1234567\n"
			    "日本語の名前がとても長い          8\n"
			    "\n"
			    "NODE           WHY\n"
			    "node17…le.org  The spool cannot be…\n"
			    "日本語…も長い\n");
}

static void add_random_text(Grid *grid)
{
	static const char *const pieces[] = {
		"a", " ", "語", "e\xcc\x81", "\033[2J", "\n", "\xff"
	};
	char text[200] = "", *end = text;

	for (size_t count = random_below(40); count > 0; count--)
		end = stpcpy(end, pieces[random_below(COUNT_OF(pieces))]);
	grid_add_cell(grid, text, STYLE_PLAIN);
}

static void any_table_fits_stays_text_and_keeps_every_number(void **state)
{
	random_seed(7);
	for (int round = 0; round < 300; round++) {
		AUTO(grid_free) Grid *grid = grid_new();
		size_t count = 1 + random_below(8), width = 42 + random_below(100);
		Content contents[8];
		char numbers[3 * 8][16] = { "" };

		for (size_t i = 0; i < count; i++) {
			contents[i] = (Content[]){ CONTENT_NUMBER, CONTENT_NAME,
						   CONTENT_SENTENCE }[random_below(3)];
			grid_add_column(grid, "HEADING", contents[i]);
		}
		for (size_t i = 0; i < 3 * count; i++) {
			if (contents[i % count] != CONTENT_NUMBER) {
				add_random_text(grid);
				continue;
			}
			snprintf(numbers[i], sizeof(numbers[i]), "%zu", random_below(1000000000));
			grid_add_cell(grid, numbers[i], STYLE_PLAIN);
		}

		AUTO_FREE char *text = print_to_text(grid, width),
			       *whole = print_to_text(grid, UNBOUNDED);
		assert_null(strstr(whole, "…"));
		for (size_t i = 0; i < 3 * count; i++)
			assert_contains(text, numbers[i]);
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
			AUTO_FREE char *printable = string_copy(line);

			text_make_printable(printable);
			assert_string_equal(printable, line);
			assert_in_range(text_width(line), 0, width);
		}
	}
}

/* Prints a table with standard output on `writer`, and returns what comes out of `reader`. */
static char *print_table_through(int writer, int reader)
{
	static const Column columns[] = {
		{ "USER", "user", CELL_TEXT },
		{ "STATE", "state", CELL_STATE },
		{ 0 },
	};
	AUTO_JSON json_t *rows =
		json_pack("[{ss ss}]", "user", "abcdefghijklmnopqrstuvwxyz", "state", "stopping");
	AUTO_CLOSE int saved = dup(STDOUT_FILENO);
	char *text = NEW(char, BUFSIZ);

	fflush(stdout);
	dup2(writer, STDOUT_FILENO);
	print_table(columns, rows);
	fflush(stdout);
	dup2(saved, STDOUT_FILENO);
	close(writer);
	for (ssize_t got, length = 0; (got = read(reader, text + length, 100)) > 0;)
		length += got;
	close(reader);
	return text;
}

static char *table_on_terminal(const char *variable, const char *value)
{
	int master, slave;

	clearenv();
	setenv(variable, value, true);
	assert_int_equal(openpty(&master, &slave, NULL, NULL, &(struct winsize){ .ws_col = 25 }),
			 0);
	return print_table_through(slave, master);
}

static void only_a_terminal_gets_colour_and_cuts(void **state)
{
	AUTO_FREE char *coloured = table_on_terminal("NO_COLOR", "");
	AUTO_FREE char *plain = table_on_terminal("NO_COLOR", "1");
	AUTO_FREE char *dumb = table_on_terminal("TERM", "dumb");
	AUTO_FREE char *narrow = table_on_terminal("COLUMNS", "23");
	int ends[2];

	assert_contains(coloured, "abcdefg…tuvwxyz  \033[31mstopping\033[m");
	assert_string_equal(plain, "USER             STATE\r\nabcdefg…tuvwxyz  stopping\r\n");
	assert_string_equal(dumb, plain);
	assert_contains(narrow, "abcdef…uvwxyz");

	assert_int_equal(pipe(ends), 0);
	AUTO_FREE char *piped = print_table_through(ends[1], ends[0]);
	assert_string_equal(piped, "USER                        STATE\n"
				   "abcdefghijklmnopqrstuvwxyz  stopping\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_gives_up_what_matters_least_first),
		cmocka_unit_test(any_table_fits_stays_text_and_keeps_every_number),
		cmocka_unit_test(only_a_terminal_gets_colour_and_cuts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
