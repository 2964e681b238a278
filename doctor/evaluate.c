#include "doctor/evaluate.h"

#include <errno.h>
#include <stdio.h>

#include "common/text.h"
#include "condor/query.h"
#include "condor/tool.h"

/* A query can have only a few columns, so all results share one column, with a digit for each. */
static char *build_column(const Map *conditions)
{
	TextStream stream;
	FILE *out = text_stream_open(&stream);

	fputs("strcat(\"\"", out);
	MAP_FOREACH (conditions, const Condition, condition)
		fprintf(out,
			condition->value ? ", (%s == %s) =?= true ? 1 : 0"
					 : ", (%s) =?= true ? 1 : 0",
			map_key_of(condition), condition->value);
	fputs(")", out);
	return text_stream_close(&stream);
}

static void copy_digits(void *context, char *const *cells)
{
	char **digits = context;

	free(*digits);
	*digits = string_copy(cells[0]);
}

static int write_ad(int fd, const char *attributes, json_t *knobs)
{
	const json_t *value;
	const char *name;

	int written = dprintf(fd, "MyType = \"Machine\"\nName = \"slot1\"\n%s", attributes);
	json_object_foreach (knobs, name, value) {
		AUTO_FREE char *line = string_copy(json_string_value(value));

		for (char *newline = line; (newline = strchr(newline, '\n'));)
			*newline = ' ';
		if (written >= 0 && line[0])
			written = dprintf(fd, "%s = %s\n", name, line);
	}
	return written < 0 ? -errno : 0;
}

int evaluate_conditions(const char *attributes, json_t *knobs, Map *conditions, Error *error)
{
	char path[] = P_tmpdir "/cgquota-doctor.XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	AUTO_FREE char *column = build_column(conditions), *digits = NULL;

	if (fd < 0)
		return fail_errno(error, -errno, "Cannot create %s", path);

	int r = write_ad(fd, attributes, knobs);
	r = r < 0 ? fail_errno(error, r, "Cannot write %s", path)
		  : query_table((const char *[]){ CONDOR_TOOL("status"), "-ads", path, NULL },
				(const char *[]){ column, NULL }, copy_digits, &digits, error);
	unlink(path);
	if (r < 0)
		return r;
	if (!digits || strlen(digits) != map_count(conditions))
		return fail(error, -EPROTO, "condor_status cannot parse one of the expressions.");

	const char *digit = digits;
	MAP_FOREACH (conditions, Condition, condition)
		condition->is_true = *digit++ == '1';
	return 0;
}
