#include "condor/config/groupmap.h"
#include "tests/unit/support.h"

static void write_entry(void *stream, const GroupMapEntry *entry)
{
	if (entry->kind == GROUPMAP_IGNORED)
		fprintf(stream, "[%s] ", entry->key);
	else
		fprintf(stream, entry->kind == GROUPMAP_NAME ? "%s=%s%s " : "/%s/=%s%s ",
			entry->key, entry->group, entry->uncertain_pattern ? "?" : "");
}

static void expect_entries(const char *map, const char *expected)
{
	AUTO_FREE char *text = string_copy(map);
	TextStream stream;
	Error error;

	int r = groupmap_read("map", text, write_entry, text_stream_open(&stream), &error);
	AUTO_FREE char *entries = text_stream_close(&stream);
	assert_int_equal(r, 0);
	assert_string_equal(text_strip(entries), expected);
}

static void only_the_first_line_that_matches_a_name_counts(void **state)
{
	expect_entries("* ann a,b\n* Ann c\n* ann c",
		       "ann=a ann=b Ann=c [ann in c, as map:1 matches first]");
	expect_entries("* /^A/i a\n* ann b\n* ben b",
		       "/^A/=a [ann in b, as map:1 matches first] ben=b");
}

static void a_name_after_a_pattern_that_only_pcre_reads_is_uncertain(void **state)
{
	expect_entries("* ann a\n* /^x\\d/ b\n* ben a", "ann=a /^x\\d/=b ben=a?");
}

static void a_pattern_that_lists_names_gives_those_names(void **state)
{
	expect_entries("* /^(ann|ben)$/ a\n* /^cy$/ b", "ann=a ben=a cy=b");
	expect_entries("* /^(ann|ben)/ a", "/^(ann|ben)/=a");
}

/* A script that prints "name|" for each member makes such a list. */
static void an_empty_name_in_a_list_is_nobody(void **state)
{
	expect_entries("* /^(ann|ben|)$/ a\n* /^(|cy||di)$/ b", "ann=a ben=a cy=b di=b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_first_line_that_matches_a_name_counts),
		cmocka_unit_test(a_name_after_a_pattern_that_only_pcre_reads_is_uncertain),
		cmocka_unit_test(a_pattern_that_lists_names_gives_those_names),
		cmocka_unit_test(an_empty_name_in_a_list_is_nobody),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
