#include "condor/config/groupmap.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

#include "common/text.h"
#include "condor/config/map_pattern.h"
#include "os/file.h"

typedef struct EarlierPattern {
	MapPattern *pattern;
	char *place;
} EarlierPattern;

typedef struct Reader {
	MapVisitor visit;
	void *context;
	json_t *seen; /* from a name to the place of its line */
	EarlierPattern *patterns;
	size_t pattern_count;
	bool included; /* an included file cannot include another */
} Reader;

static void reader_clear(Reader *reader)
{
	for (size_t i = 0; i < reader->pattern_count; i++) {
		map_pattern_free(reader->patterns[i].pattern);
		free(reader->patterns[i].place);
	}
	free(reader->patterns);
	json_decref(reader->seen);
}

/* The next field of a line: a bare word, or "quoted". If `flags` is given it may be a /pattern/,
 * and then *flags are the letters after that. */
static char *take_field(char **rest, const char **flags)
{
	char *field = *rest + strspn(*rest, WHITESPACE);
	int quote = *field == '"' || (flags && *field == '/') ? *field++ : '\0';
	char *end = field;

	if (!quote)
		end += strcspn(end, WHITESPACE);
	for (; quote && *end && *end != quote; end++)
		end += end[0] == '\\' && end[1];
	*rest = end + (*end != '\0');
	*end = '\0';

	if (flags && quote == '/') {
		*flags = *rest;
		*rest += strspn(*rest, "iU");
	}
	return field;
}

__attribute__((format(printf, 3, 4))) static void ignore(const Reader *reader, const char *place,
							 const char *format, ...)
{
	va_list arguments;
	Error what;

	va_start(arguments, format);
	error_vformat(&what, format, arguments);
	va_end(arguments);
	reader->visit(reader->context,
		      &(MapEntry){ .kind = MAP_IGNORED, .place = place, .key = what.text });
}

static void visit_groups(const Reader *reader, MapEntry entry, const char *groups)
{
	AUTO_FREE char *copy = string_copy(groups);

	for (char *rest = copy, *group; (group = strsep(&rest, ","));) {
		entry.group = text_strip(group);
		if (entry.group[0])
			reader->visit(reader->context, &entry);
	}
}

static void take_name(Reader *reader, const char *place, const char *name, const char *groups)
{
	MapEntry entry = { .kind = MAP_NAME, .place = place, .key = name };
	const char *earlier = json_string_value(json_object_get(reader->seen, name));

	for (size_t i = 0; !earlier && i < reader->pattern_count; i++) {
		Match match = map_pattern_match(reader->patterns[i].pattern, name);

		if (match == MATCH_YES)
			earlier = reader->patterns[i].place;
		if (match == MATCH_UNKNOWN)
			entry.doubtful_place = reader->patterns[i].place;
	}
	if (earlier) {
		ignore(reader, place, "%s in %s, as %s matches first", name, groups, earlier);
		return;
	}
	json_object_set_new_nocheck(reader->seen, name, json_string_nocheck(place));
	visit_groups(reader, entry, groups);
}

static void take_pattern(Reader *reader, const char *place, const char *text, const char *flags,
			 const char *groups)
{
	bool any_case = memchr(flags, 'i', strspn(flags, "iU"));
	AUTO_FREE char *names = any_case ? NULL : map_pattern_names(text);

	if (names) {
		for (char *rest = names, *name; (name = strsep(&rest, "|"));)
			take_name(reader, place, name, groups);
		return;
	}
	APPEND(reader->patterns, reader->pattern_count,
	       ((EarlierPattern){ map_pattern_new(text, any_case), string_copy(place) }));
	visit_groups(reader, (MapEntry){ .kind = MAP_PATTERN, .place = place, .key = text },
		     groups);
}

static void read_entry(Reader *reader, const char *place, const char *method, char *line)
{
	const char *flags = NULL;
	const char *key = take_field(&line, &flags);
	const char *groups = take_field(&line, NULL);

	if (!text_equal(method, "*") || !key[0] || !groups[0]) {
		ignore(reader, place, "the line, which is not \"* USER GROUPS\"");
		return;
	}
	if (flags)
		take_pattern(reader, place, key, flags, groups);
	else
		take_name(reader, place, key, groups);

	line = text_strip(line);
	if (line[0] && line[0] != '#')
		ignore(reader, place, "\"%.200s\", as a space ends the list of groups", line);
}

static int read_text(Reader *reader, const char *path, char *text, Error *error);

static int include_file(Reader *reader, const char *path, Error *error)
{
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	return r < 0 ? r : read_text(reader, path, text, error);
}

/* The default of LOCAL_CONFIG_DIR_EXCLUDE_REGEXP. */
static int is_included(const struct dirent *entry)
{
	return entry->d_type != DT_DIR &&
	       fnmatch("@([.#]*|*~|*.@(pl|py|sh|rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved))",
		       entry->d_name, FNM_EXTMATCH) != 0;
}

static int include_path(Reader *reader, const char *path, Error *error)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_included, alphasort), r = 0;

	if (count < 0)
		return errno == ENOTDIR ? include_file(reader, path, error)
					: fail_errno(error, -errno, "Cannot read %s", path);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *file = string_format("%s/%s", path, entries[i]->d_name);

		if (r >= 0)
			r = include_file(reader, file, error);
		free(entries[i]);
	}
	return r;
}

/* HTCondor goes on without a file that it cannot read. Here that would drop members unseen, since
 * a map is often copied from the submit node without the files that it includes. */
static int include(Reader *reader, const char *from, const char *place, const char *name,
		   Error *error)
{
	if (reader->included || !name[0]) {
		ignore(reader, place, "this @include");
		return 0;
	}

	AUTO_FREE char *path = string_format(
		"%.*s%s", name[0] == '/' ? 0 : (int)(basename(from) - from), from, name);
	reader->included = true;
	int r = include_path(reader, path, error);
	reader->included = false;
	return r < 0 ? fail(error, r, "%s: %s", place, error->text) : 0;
}

static int read_text(Reader *reader, const char *path, char *text, Error *error)
{
	unsigned number = 0;
	int r = 0;

	for (char *line; r >= 0 && (line = strsep(&text, "\n"));) {
		AUTO_FREE char *place = string_format("%s:%u", path, ++number);
		const char *method = take_field(&line, NULL);

		if (text_equal(method, "@include"))
			r = include(reader, path, place, take_field(&line, NULL), error);
		else if (method[0] && method[0] != '#')
			read_entry(reader, place, method, line);
	}
	return r;
}

int groupmap_read(const char *path, char *text, MapVisitor visit, void *context, Error *error)
{
	__attribute__((cleanup(reader_clear)))
	Reader reader = { .visit = visit, .context = context, .seen = allocated(json_object()) };

	return read_text(&reader, path, text, error);
}
