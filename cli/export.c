#include "cli/commands.h"
#include "common/memory.h"
#include "common/text.h"

static const struct {
	const char *name;
	CommandMain *main;
	const char *summary;
} targets[] = {
	{ "htcondor", export_htcondor_main,
	  "Print the negotiator's and the schedd's configuration." },
	{ "apel", export_apel_main, "Print finished jobs as APEL accounting records." },
};

int export_main(Usage *usage, int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < COUNT_OF(targets); i++)
		if (text_equal(argv[1], targets[i].name)) {
			AUTO_FREE char *program = string_format("%s %s", usage->program, argv[1]);
			return targets[i].main(&(Usage){ program, .summary = targets[i].summary },
					       argc - 1, argv + 1);
		}

	usage->operands = "htcondor|apel [OPTION...]";
	usage->operand_count = -1;
	usage->example = "cgquota export htcondor --only negotiator\n"
			 "cgquota export apel --help";
	usage_fail(usage, "can export to htcondor or apel, not to \"%s\"",
		   options_parse(usage, argc, argv)[0]);
}
