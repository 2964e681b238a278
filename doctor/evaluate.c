#include "doctor/evaluate.h"

#include <errno.h>
#include <stdio.h>

#include "common/text.h"
#include "condor/query.h"
#include "condor/tool.h"

/* Each claim adds a digit to one text, since a query has few columns. */
static char *join_claims(json_t *claims)
{
	const json_t *unused;
	const char *claim;
	char *column = NULL;
	size_t size;

	FILE *text = allocated(open_memstream(&column, &size));
	fputs("strcat(\"\"", text);
	json_object_foreach (claims, claim, unused)
		fprintf(text, ", (%s) =?= true ? 1 : 0", claim);
	fputs(")", text);
	fclose(text);
	return allocated(column);
}

static void take_digits(void *claims, char *const *cells)
{
	const char *digit = cells[0], *claim;
	const json_t *unused;

	if (strlen(digit) == json_object_size(claims))
		json_object_foreach (claims, claim, unused)
			json_object_set_new(claims, claim, json_boolean(*digit++ == '1'));
}

static int write_ad(int fd, const char *facts, json_t *knobs)
{
	const json_t *value;
	const char *name;

	int written = dprintf(fd, "MyType = \"Machine\"\nName = \"slot1\"\n%s", facts);
	json_object_foreach (knobs, name, value) {
		AUTO_FREE char *line = string_copy(json_string_value(value));

		for (char *newline = line; (newline = strchr(newline, '\n'));)
			*newline = ' ';
		if (written >= 0 && line[0])
			written = dprintf(fd, "%s = %s\n", name, line);
	}
	return written < 0 ? -errno : 0;
}

int trial_run(const char *facts, json_t *knobs, json_t *claims, Error *error)
{
	char path[] = P_tmpdir "/cgquota-trial.XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	AUTO_FREE char *column = join_claims(claims);

	if (fd < 0)
		return fail_errno(error, -errno, "Cannot create %s", path);

	int r = write_ad(fd, facts, knobs);
	r = r < 0 ? fail_errno(error, r, "Cannot write %s", path)
		  : query_table((const char *[]){ CONDOR_TOOL("status"), "-ads", path, NULL },
				(const char *[]){ column, NULL }, take_digits, claims, error);
	unlink(path);
	if (r >= 0 && !json_is_boolean(json_object_iter_value(json_object_iter(claims))))
		return fail(error, -EPROTO, "condor_status cannot parse one of the expressions.");
	return r;
}
