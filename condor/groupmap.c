#include "condor/groupmap.h"

#include "common/text.h"

/* The next field of a line: a bare word, "quoted", or a /pattern/, which keeps its first slash. */
static char *take_field(char **rest)
{
	char *field = *rest + strspn(*rest, WHITESPACE);
	char *end = field;

	if (*field == '"' || *field == '/')
		for (end++; *end && *end != *field; end++)
			end += end[0] == '\\' && end[1];

	if (*field == '"')
		field++;
	else
		end += strcspn(end, WHITESPACE);
	*rest = end + (*end != '\0');
	*end = '\0';
	return field;
}

static void read_line(char *line, MapEntry entry, json_t *seen, MapVisitor visit, void *context)
{
	const char *method = take_field(&line);
	const char *user = take_field(&line);
	char *groups = take_field(&line);

	if (!text_equal(method, "*") || groups[0] == '\0') {
		visit(context, &entry);
		return;
	}
	if (json_object_get(seen, user))
		return;
	json_object_set_new_nocheck(seen, user, json_true());

	entry.user = user[0] == '/' ? NULL : user;
	while ((entry.group = strsep(&groups, ", ")))
		if (entry.group[0])
			visit(context, &entry);
}

void groupmap_read(char *text, MapVisitor visit, void *context)
{
	AUTO_JSON json_t *seen = allocated(json_object());
	unsigned number = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		line = text_strip(line);
		number++;
		if (line[0] != '\0' && line[0] != '#')
			read_line(line, (MapEntry){ .line = number }, seen, visit, context);
	}
}
