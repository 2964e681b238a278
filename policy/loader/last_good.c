/* The copy is itself a policy file, so an admin can read it and put it back. Its first lines are
 * comments that give its format and the files that it was made from. */
#include "policy/loader/last_good.h"

#include <errno.h>
#include <stdio.h>

#include "common/log.h"
#include "common/text.h"
#include "os/file.h"
#include "policy/loader/load.h"

#define HEADING "# The last policy that loaded, in format 1. Changes to this file are lost.\n"
#define SOURCE_LINE "\n# From: %s\n"

static char *source_line(const PolicyFile *file)
{
	AUTO_FREE char *path = string_copy(file->path);

	text_make_printable(path);
	return string_format(SOURCE_LINE, path);
}

static void write_section(FILE *stream, const Group *group)
{
	if (group->parent)
		fprintf(stream, "\n[Group %s]\n", group->name);
	else
		fputs("\n[Defaults]\n", stream);

	/* The quotes keep a value whole if it starts with a quote or a comment mark. */
	for (Key key = 0; key < KEY_COUNT; key++)
		if (setting_is_written(&group->settings[key]))
			fprintf(stream, "%s=\"%s\"\n", keys[key].name, group->settings[key].text);
}

static char *copy_of(const Policy *policy)
{
	TextStream text;
	FILE *stream = text_stream_open(&text);

	fputs(HEADING, stream);
	for (size_t i = 0; i < policy->file_count; i++) {
		AUTO_FREE char *line = source_line(&policy->files[i]);

		/* Skip the line's leading newline, which is only there for searching. */
		if (!policy->files[i].is_blank)
			fputs(line + 1, stream);
	}
	for (size_t i = 0; i < policy->group_count; i++)
		write_section(stream, policy->groups[i]);
	return text_stream_close(&text);
}

/* A command that fails, as in `generate | tee policy.conf`, leaves an empty file. */
static int refuse_emptied_files(const Policy *policy, const char *old_copy, Error *error)
{
	for (size_t i = 0; i < policy->file_count; i++) {
		const PolicyFile *file = &policy->files[i];
		AUTO_FREE char *line = source_line(file);

		if (file->is_blank && strstr(old_copy, line))
			return fail(error, -ENODATA,
				    "%s:1: the file is empty, and it had content before. "
				    "If you want no settings in it, write the line [Defaults].",
				    file->path);
	}
	return 0;
}

int policy_load_next(const PolicyPaths *paths, Policy **policy, Error *error)
{
	AUTO(policy_unref) Policy *loaded = NULL;
	AUTO_FREE char *old_copy = NULL;
	Error cause;

	int r = policy_load(paths->files, &loaded, error);
	if (r >= 0 && file_read_text(paths->copy, &old_copy, &cause) >= 0)
		r = refuse_emptied_files(loaded, old_copy, error);
	if (r < 0)
		return r;

	/* A full disk must not stop a good policy from loading. */
	AUTO_FREE char *copy = copy_of(loaded);
	if (!(old_copy && text_equal(copy, old_copy)) &&
	    file_replace(paths->copy, copy, 0, &cause) < 0)
		log_error("Cannot keep a copy of the policy. %s", cause.text);
	*policy = TAKE(loaded);
	return 0;
}

Policy *policy_load_first(const PolicyPaths *paths, Error *error)
{
	Policy *policy = NULL;

	if (policy_load_next(paths, &policy, error) >= 0) {
		*error = (Error){ "" };
		return policy;
	}
	if (policy_load(paths->copy, &policy, &(Error){ "" }) >= 0) {
		log_error("Starting with the last good policy. %s", error->text);
		return policy;
	}

	error_format(error, "%s No policy has loaded here yet, so jobs are only observed.",
		     error->text);
	log_error("%s", error->text);
	return policy_load_provisional(paths->files);
}
