#include <stdio.h>

#include "cli/commands.h"
#include "common/log.h"
#include "common/text.h"
#include "condor/import.h"

int import_main(Usage *usage, int argc, char **argv)
{
	AUTO_JSON json_t *notes = allocated(json_array());
	ImportOptions options = { 0 };
	const char *cores = NULL;
	Error error;

	usage->options = (const Option[]){
		{ "map-file", "FILE", "take members from this accounting-group map",
		  .text = &options.map_file },
		{ "cores", "N", "the pool's size, for fixed quotas (the collector's)",
		  .text = &cores },
		{ 0 },
	};
	usage->operands = "htcondor";
	usage->operand_count = 1;
	usage->example = "cgquota import htcondor >policy.conf";
	const char *source = options_parse(usage, argc, argv)[0];

	if (!text_equal(source, "htcondor"))
		usage_fail(usage, "can import from htcondor, not from \"%s\"", source);
	options.pool_cores = parse_pool_size(usage, cores);

	int r = import_policy(&options, stdout, notes, &error);
	fflush(stdout);
	for (size_t i = 0; r >= 0 && i < json_array_size(notes); i++)
		log_warning("Not carried over: %s", json_string_value(json_array_get(notes, i)));
	return conclude(r, &error);
}
