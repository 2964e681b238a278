#include "condor/config/groupmap.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

#include "common/map.h"
#include "common/memory.h"
#include "common/text.h"
#include "condor/config/map_pattern.h"
#include "os/file.h"

typedef struct EarlierPattern {
	MapPattern *pattern;
	char *origin;
} EarlierPattern;

typedef struct Reader {
	GroupMapVisitor visit;
	void *context;
	Map origins; /* for each name, the origin of its first line as text */
	EarlierPattern *patterns;
	size_t pattern_count;
	bool included; /* an included file cannot include another */
} Reader;

static void reader_clear(Reader *reader)
{
	for (size_t i = 0; i < reader->pattern_count; i++) {
		map_pattern_free(reader->patterns[i].pattern);
		free(reader->patterns[i].origin);
	}
	free(reader->patterns);
	map_clear(&reader->origins);
}

/* Returns the next field of a line, which is a bare word or "quoted". If `flags` is not NULL, the
 * field may also be a /pattern/. Then `*flags` points at the letters after the pattern. */
static char *next_field(char **rest, const char **flags)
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

__attribute__((format(printf, 3, 4))) static void ignore(const Reader *reader, const char *origin,
							 const char *format, ...)
{
	va_list arguments;
	Error what;

	va_start(arguments, format);
	error_vformat(&what, format, arguments);
	va_end(arguments);
	reader->visit(
		reader->context,
		&(GroupMapEntry){ .kind = GROUPMAP_IGNORED, .origin = origin, .key = what.text });
}

static void visit_groups(const Reader *reader, GroupMapEntry entry, const char *groups)
{
	AUTO_FREE char *copy = string_copy(groups);

	for (char *rest = copy, *group; (group = strsep(&rest, ","));) {
		entry.group = text_strip(group);
		if (entry.group[0])
			reader->visit(reader->context, &entry);
	}
}

static void add_name(Reader *reader, const char *origin, const char *name, const char *groups)
{
	GroupMapEntry entry = { .kind = GROUPMAP_NAME, .origin = origin, .key = name };
	const char *earlier = map_find(&reader->origins, name);

	for (size_t i = 0; !earlier && i < reader->pattern_count; i++) {
		Match match = map_pattern_match(reader->patterns[i].pattern, name);

		if (match == MATCH_YES)
			earlier = reader->patterns[i].origin;
		if (match == MATCH_UNKNOWN)
			entry.uncertain_pattern = reader->patterns[i].origin;
	}
	if (earlier) {
		ignore(reader, origin, "%s in %s, as %s matches first", name, groups, earlier);
		return;
	}
	memcpy(map_ensure(&reader->origins, name, strlen(origin) + 1), origin, strlen(origin) + 1);
	visit_groups(reader, entry, groups);
}

static void add_pattern(Reader *reader, const char *origin, const char *text, const char *flags,
			const char *groups)
{
	bool any_case = memchr(flags, 'i', strspn(flags, "iU"));
	AUTO_FREE char *names = any_case ? NULL : map_pattern_names(text);

	if (names) {
		for (char *rest = names, *name; (name = strtok_r(rest, "|", &rest));)
			add_name(reader, origin, name, groups);
		return;
	}
	APPEND(reader->patterns, reader->pattern_count,
	       ((EarlierPattern){ map_pattern_new(text, any_case), string_copy(origin) }));
	visit_groups(reader,
		     (GroupMapEntry){ .kind = GROUPMAP_PATTERN, .origin = origin, .key = text },
		     groups);
}

static void read_entry(Reader *reader, const char *origin, const char *method, char *line)
{
	const char *flags = NULL;
	const char *key = next_field(&line, &flags);
	const char *groups = next_field(&line, NULL);

	if (!text_equal(method, "*") || !key[0] || !groups[0]) {
		ignore(reader, origin, "the line, which is not \"* USER GROUPS\"");
		return;
	}
	if (flags)
		add_pattern(reader, origin, key, flags, groups);
	else
		add_name(reader, origin, key, groups);

	line = text_strip(line);
	if (line[0] && line[0] != '#')
		ignore(reader, origin, "\"%.200s\", as a space ends the list of groups", line);
}

static int read_text(Reader *reader, const char *path, char *text, Error *error);

static int include_file(Reader *reader, const char *path, Error *error)
{
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	return r < 0 ? r : read_text(reader, path, text, error);
}

/* Skips the files that HTCondor's default LOCAL_CONFIG_DIR_EXCLUDE_REGEXP skips. */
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

/* HTCondor skips an included file that it cannot read. Here that is an error, because it would
 * silently drop members. A map is often copied from the submit node without the files that it
 * includes. */
static int include(Reader *reader, const char *from, const char *origin, const char *name,
		   Error *error)
{
	if (reader->included || !name[0]) {
		ignore(reader, origin, "this @include");
		return 0;
	}

	AUTO_FREE char *path = string_format(
		"%.*s%s", name[0] == '/' ? 0 : (int)(basename(from) - from), from, name);
	reader->included = true;
	int r = include_path(reader, path, error);
	reader->included = false;
	return r < 0 ? fail(error, r, "%s: %s", origin, error->text) : 0;
}

static int read_text(Reader *reader, const char *path, char *text, Error *error)
{
	unsigned number = 0;
	int r = 0;

	for (char *line; r >= 0 && (line = strsep(&text, "\n"));) {
		AUTO_FREE char *origin = string_format("%s:%u", path, ++number);
		const char *method = next_field(&line, NULL);

		if (text_equal(method, "@include"))
			r = include(reader, path, origin, next_field(&line, NULL), error);
		else if (method[0] && method[0] != '#')
			read_entry(reader, origin, method, line);
	}
	return r;
}

int groupmap_read(const char *path, char *text, GroupMapVisitor visit, void *context, Error *error)
{
	__attribute__((cleanup(reader_clear)))
	Reader reader = { .visit = visit, .context = context };

	return read_text(&reader, path, text, error);
}
