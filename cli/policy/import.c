#include <errno.h>
#include <stdio.h>

#include "cli/commands.h"
#include "common/text.h"
#include "condor/config/import.h"
#include "os/file.h"
#include "policy/loader/load.h"

/* Loads `text` as the file `copy`, with the drop-ins of `destination` unless that is NULL. */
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

/* The daemons will read the file and its drop-ins as one policy, so the two are checked as one. */
static int check_policy(const char *text, const char *destination, Error *error)
{
	const char *parent = secure_getenv("TMPDIR");
	AUTO_FREE char *folder = string_format("%s/cgquota.XXXXXX", parent ? parent : P_tmpdir);

	if (!mkdtemp(folder))
		return fail_errno(error, -errno, "Cannot make %s", folder);

	AUTO_FREE char *copy = string_format("%s/policy.conf", folder);
	int r = load_copy(copy, text, destination, error);
	rmdir(folder);

	const char *rest = r < 0 ? text_after(error->text, copy) : NULL;
	if (!rest)
		return r;
	return fail(error, r, "Nothing is written, as the new policy is not valid. %s%s",
		    destination ? destination : "policy.conf", rest);
}

static int import_to(const ImportOptions *options, const char *destination, Error *error)
{
	AUTO_JSON json_t *notes = allocated(json_array());
	AUTO_FREE char *text = NULL;
	size_t size;

	FILE *out = allocated(open_memstream(&text, &size));
	int r = import_policy(options, out, notes, error);
	fclose(out);
	if (r >= 0)
		r = check_policy(text, destination, error);
	if (r >= 0 && destination)
		r = file_rewrite(destination, text, error);
	if (r < 0)
		return r;

	if (!destination)
		fputs(text, stdout);
	fflush(stdout);
	for (size_t i = 0; i < json_array_size(notes); i++)
		fprintf(stderr, "cgquota: %s\n", json_string_value(json_array_get(notes, i)));
	return 0;
}

int import_main(Usage *usage, int argc, char **argv)
{
	AUTO_OPTION_LIST OptionList map_files = { 0 };
	const char *cores = NULL, *destination = NULL;
	Error error;

	usage->options = (const Option[]){
		{ "out", "FILE", "replace this file, and only with a whole, valid policy",
		  .text = &destination },
		{ "map-file", "FILE",
		  "also take members from this accounting-group map; may be given several times",
		  .list = &map_files },
		{ "cores", "N", "the pool's size, for fixed quotas (the collector's)",
		  .text = &cores },
		{ 0 },
	};
	usage->operands = "htcondor";
	usage->operand_count = 1;
	usage->example = "cgquota import --out policy.conf htcondor";
	const char *source = options_parse(usage, argc, argv)[0];

	if (!text_equal(source, "htcondor"))
		usage_fail(usage, "can import from htcondor, not from \"%s\"", source);

	const ImportOptions options = { map_files.values, map_files.count,
					parse_pool_size(usage, cores) };
	return conclude(import_to(&options, destination, &error), &error);
}
