#include "condor/config/map_pattern.h"

#include <regex.h>

#include "common/memory.h"
#include "common/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct MapPattern {
	bool understood;
	regex_t regex;
};

/* False for \d and the like, escapes in [brackets], (?...), and counted or stacked repeats. */
static bool means_the_same_in_posix(const char *text)
{
	bool in_brackets = false;

	for (const char *c = text; *c; c++) {
		if (*c == '{' || (strchr("(*+?", *c) && c[1] && strchr("*+?", c[1])))
			return false;
		if (*c == '\\' && (in_brackets || !*++c || !strchr("./-", *c)))
			return false;
		if (*c == '[' || *c == ']')
			in_brackets = *c == '[';
	}
	return true;
}

MapPattern *map_pattern_new(const char *text, bool any_case)
{
	MapPattern *pattern = NEW(MapPattern, 1);
	int flags = REG_EXTENDED | REG_NOSUB | (any_case ? REG_ICASE : 0);

	pattern->understood =
		means_the_same_in_posix(text) && regcomp(&pattern->regex, text, flags) == 0;
	return pattern;
}

void map_pattern_free(MapPattern *pattern)
{
	if (pattern->understood)
		regfree(&pattern->regex);
	free(pattern);
}

Match map_pattern_match(const MapPattern *pattern, const char *name)
{
	if (!pattern->understood)
		return MATCH_UNKNOWN;
	return regexec(&pattern->regex, name, 0, NULL, 0) == 0 ? MATCH_YES : MATCH_NO;
}

char *map_pattern_names(const char *text)
{
	bool is_list = text_after(text, "^(");
	const char *start = text_after(text, is_list ? "^(" : "^");
	size_t length = start ? strspn(start, is_list ? NAME_CHARACTERS "|" : NAME_CHARACTERS) : 0;

	if (length == 0 || !text_equal(start + length, is_list ? ")$" : "$"))
		return NULL;
	return allocated(strndup(start, length));
}
