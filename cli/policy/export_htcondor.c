#include <stdio.h>

#include "cli/commands.h"
#include "common/text.h"
#include "condor/config/export.h"
#include "os/account.h"
#include "policy/loader/load.h"

int export_htcondor_main(Usage *usage, int argc, char **argv)
{
	AUTO(policy_unref) Policy *policy = NULL;
	const char *path = POLICY_PATH, *only = NULL;
	AUTO_FREE char *text = NULL;
	size_t size;
	Error error;

	usage->options = (const Option[]){
		{ "only", "negotiator|schedd", "just the part for that daemon", .text = &only },
		POLICY_OPTION(&path),
		{ 0 },
	};
	usage->example = "cgquota export htcondor >/etc/condor/config.d/98-cgquota-pool.conf";
	options_parse(usage, argc, argv);

	bool negotiator = !only || text_equal(only, "negotiator"),
	     schedd = !only || text_equal(only, "schedd");
	if (!negotiator && !schedd)
		usage_fail(usage, "--only takes negotiator or schedd, not \"%s\"", only);

	/* All or nothing: HTCondor would read half a file as if it were whole. */
	FILE *config = allocated(open_memstream(&text, &size));
	int r = policy_load(path, &policy, &error);
	if (r >= 0 && negotiator)
		r = export_negotiator(policy, config, &error);
	if (r >= 0 && schedd)
		r = export_schedd(policy, account_list_group, config, &error);
	fclose(config);
	if (r >= 0)
		fputs(text, stdout);
	return conclude(r, &error);
}
