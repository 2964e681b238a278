#include "tests/unit/support.h"

static void expect_printable(const char *text, const char *expected)
{
	AUTO_FREE char *copy = string_copy(text);

	text_make_printable(copy);
	assert_string_equal(copy, expected);
}

static void control_characters_and_broken_utf8_are_replaced(void **state)
{
	expect_printable("Zo\xc3\xab \xe6\x97\xa5", "Zo\xc3\xab \xe6\x97\xa5");
	expect_printable("a\nb\x1b[2J\x7f", "a?b?[2J?");
	expect_printable("\xc2\x9b[2J", "??[2J");
	expect_printable("Latin-1 \xeb, cut \xe6\x97", "Latin-1 ?, cut ??");
	expect_printable("\xed\xa0\x80 \xc0\xaf", "??? ??");
}

static void characters_that_set_the_direction_are_replaced_and_hebrew_is_not(void **state)
{
	expect_printable("a\u202ax\u202c\u202ey\u202c", "a???x??????y???");
	expect_printable("\u2066x\u2069", "???x???");
	expect_printable("\u05d0\u202f\u2070", "\u05d0\u202f\u2070");
}

static void any_bytes_become_text_that_json_takes(void **state)
{
	random_seed(2);
	for (int round = 0; round < 5000; round++) {
		char bytes[24] = "", buffer[16];
		for (size_t i = 0; i + 1 < sizeof(bytes); i++)
			bytes[i] = (char)(random_below(4) == 0 ? 1 + random_below(255)
							       : 0x80 + random_below(0x78));

		TEXT_COPY(buffer, bytes);
		AUTO_JSON json_t *string = json_string(buffer);
		assert_non_null(string);
		assert_int_equal(strlen(buffer), sizeof(buffer) - 1);
	}
}

static void a_count_is_digits_in_range_and_nothing_else(void **state)
{
	const char *refused[] = { "",   "0",  "11",  "-1",  "+1",
				  " 1", "1 ", "1.0", "0x1", "99999999999999999999999" };
	uint64_t value;

	assert_true(text_to_count("10", 1, 10, &value));
	assert_int_equal(value, 10);
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		assert_false(text_to_count(refused[i], 1, 10, &value));
}

static void text_after_heeds_letter_case_unless_asked_not_to(void **state)
{
	const char *path = "/Jobs/7";

	assert_ptr_equal(text_after(path, "/Jobs/"), path + 6);
	assert_null(text_after(path, "/jobs/"));
	assert_ptr_equal(text_after_any_case(path, "/jOBS/"), path + 6);
	assert_null(text_after_any_case(path, "/job/"));
}

static void a_prefix_may_be_empty_or_the_whole_text_but_no_longer(void **state)
{
	assert_string_equal(text_after("ab", ""), "ab");
	assert_string_equal(text_after("ab", "ab"), "");
	assert_null(text_after("ab", "abc"));
	assert_string_equal(text_after_any_case("ab", ""), "ab");
	assert_string_equal(text_after_any_case("ab", "AB"), "");
	assert_null(text_after_any_case("ab", "ABC"));
}

static void an_unused_stream_gives_an_empty_text(void **state)
{
	TextStream stream;

	text_stream_open(&stream);
	AUTO_FREE char *text = text_stream_close(&stream);
	assert_string_equal(text, "");
	assert_int_equal(stream.length, 0);
}

static void a_stream_keeps_any_bytes_and_ends_them_with_a_terminator(void **state)
{
	static char bytes[4 * BUFSIZ];

	random_seed(3);
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (char)random_below(256);

	for (int round = 0; round < 100; round++) {
		size_t length = random_below(sizeof(bytes)), first = random_below(length);
		TextStream stream;

		fwrite(bytes, 1, first, text_stream_open(&stream));
		fwrite(bytes + first, 1, length - first, stream.file);
		AUTO_FREE char *text = text_stream_close(&stream);
		assert_int_equal(stream.length, length);
		assert_memory_equal(text, bytes, length);
		assert_int_equal(text[length], 0);
	}
}

static const char *suggested(const char *typed)
{
	Suggestion suggestion = { .typed = typed };

	suggestion_offer(&suggestion, "MaxCPUTime");
	suggestion_offer(&suggestion, "MaxRuntime");
	suggestion_offer(&suggestion, "Quota");
	return suggestion.best;
}

static void the_nearest_word_is_suggested_and_a_far_one_is_not(void **state)
{
	assert_string_equal(suggested("maxruntim"), "MaxRuntime");
	assert_string_equal(suggested("Qouta"), "Quota");
	assert_null(suggested("Colour"));
	assert_null(suggested(""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(control_characters_and_broken_utf8_are_replaced),
		cmocka_unit_test(characters_that_set_the_direction_are_replaced_and_hebrew_is_not),
		cmocka_unit_test(any_bytes_become_text_that_json_takes),
		cmocka_unit_test(a_count_is_digits_in_range_and_nothing_else),
		cmocka_unit_test(text_after_heeds_letter_case_unless_asked_not_to),
		cmocka_unit_test(a_prefix_may_be_empty_or_the_whole_text_but_no_longer),
		cmocka_unit_test(an_unused_stream_gives_an_empty_text),
		cmocka_unit_test(a_stream_keeps_any_bytes_and_ends_them_with_a_terminator),
		cmocka_unit_test(the_nearest_word_is_suggested_and_a_far_one_is_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
