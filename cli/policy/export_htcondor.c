/* cgquota export htcondor: prints the policy as configuration for HTCondor. */
#include "cli/policy/commands.h"
#include "common/text.h"
#include "condor/config/export.h"
#include "os/users.h"

int export_htcondor_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO(policy_unref) Policy *policy = NULL;
	const char *path = POLICY_PATH, *only = NULL;
	TextStream stream;

	usage->options = (const Option[]){
		{ "only", "negotiator|schedd", "print only the part for this daemon",
		  .text = &only },
		POLICY_OPTION(&path),
		{ 0 },
	};
	usage->example = "cgquota export htcondor >/etc/condor/config.d/98-cgquota-pool.conf";
	options_parse(usage, argc, argv);

	bool negotiator = !only || text_equal(only, "negotiator"),
	     schedd = !only || text_equal(only, "schedd");
	if (!negotiator && !schedd)
		usage_fail(usage, "--only takes negotiator or schedd, not \"%s\"", only);

	/* Nothing is printed on failure, because HTCondor would accept half a file. */
	FILE *config = text_stream_open(&stream);
	int r = policy_load(path, &policy, error);
	if (r >= 0 && negotiator)
		r = export_negotiator(policy, config, error);
	if (r >= 0 && schedd)
		r = export_schedd(policy, account_list_group, config, error);
	AUTO_FREE char *text = text_stream_close(&stream);
	if (r >= 0)
		fputs(text, stdout);
	return r;
}
