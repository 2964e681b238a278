/* cgquota import: makes a policy from HTCondor's configuration. */
#include <errno.h>
#include <stdio.h>

#include "cli/policy/commands.h"
#include "common/text.h"
#include "condor/config/import.h"
#include "os/file.h"

/* Writes `text` to `copy` and loads it, with the drop-ins of `destination` if that is given. */
static int load_copy(const char *copy, const char *text, const char *destination, Error *error)
{
	AUTO_FREE char *link = string_format("%s.d", copy);
	AUTO_FREE char *folder = destination ? string_format("%s.d", destination) : NULL;
	AUTO_FREE char *drop_ins = folder ? realpath(folder, NULL) : NULL;
	AUTO(policy_unref) Policy *policy = NULL;

	int r = file_replace(copy, text, 0, error);
	if (r >= 0 && drop_ins && symlink(drop_ins, link) < 0)
		r = fail_errno(error, -errno, "Cannot write %s", link);
	if (r >= 0)
		r = policy_load(copy, &policy, error);
	unlink(link);
	unlink(copy);
	return r;
}

/* The daemons will read the file together with its drop-ins, so they are validated together. */
static int validate_policy(const char *text, const char *destination, Error *error)
{
	const char *parent = secure_getenv("TMPDIR");
	AUTO_FREE char *folder = string_format("%s/cgquota.XXXXXX", parent ? parent : P_tmpdir);

	if (!mkdtemp(folder))
		return fail_errno(error, -errno, "Cannot create %s", folder);

	AUTO_FREE char *copy = string_format("%s/policy.conf", folder);
	int r = load_copy(copy, text, destination, error);
	rmdir(folder);

	const char *rest = r < 0 ? text_after(error->text, copy) : NULL;
	if (!rest)
		return r;
	return fail(error, r, "Nothing was written, because the new policy is not valid. %s%s",
		    destination ? destination : "policy.conf", rest);
}

static int import_to(const ImportOptions *options, const char *destination, Error *error)
{
	AUTO_JSON json_t *warnings = allocated(json_array());
	TextStream stream;

	int r = import_policy(options, text_stream_open(&stream), warnings, error);
	AUTO_FREE char *text = text_stream_close(&stream);
	if (r >= 0)
		r = validate_policy(text, destination, error);
	if (r >= 0 && destination)
		r = file_rewrite(destination, text, error);
	if (r < 0)
		return r;

	if (!destination)
		fputs(text, stdout);
	fflush(stdout);
	for (size_t i = 0; i < json_array_size(warnings); i++)
		fprintf(stderr, "cgquota: %s\n", json_string_value(json_array_get(warnings, i)));
	return 0;
}

int import_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_OPTION_LIST OptionList map_files = { 0 };
	const char *cores = NULL, *destination = NULL;

	usage->options = (const Option[]){
		{ "out", "FILE",
		  "write the policy to this file; the file stays as it is unless the new policy is valid",
		  .text = &destination },
		{ "map-file", "FILE",
		  "also read group members from this accounting-group map file; may be given several times",
		  .list = &map_files },
		{ "cores", "N",
		  "the number of cores in the pool, to convert fixed quotas (default: ask the collector)",
		  .text = &cores },
		{ 0 },
	};
	usage->operands = "htcondor";
	usage->operand_count = 1;
	usage->example = "cgquota import --out policy.conf htcondor";
	const char *source = options_parse(usage, argc, argv)[0];

	if (!text_equal(source, "htcondor"))
		usage_fail(usage, "cannot import from \"%s\". Give htcondor.", source);

	const ImportOptions options = { map_files.values, map_files.count,
					parse_pool_size(usage, cores) };
	return import_to(&options, destination, error);
}
