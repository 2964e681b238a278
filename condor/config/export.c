#include "condor/config/export.h"

#include <errno.h>
#include <string.h>

#include "condor/lookup.h"
#include "policy/quota.h"

#define HEADER                                                                                     \
	"# Made by `cgquota export htcondor`. Change the policy and export again; do not edit.\n"

static void write_group_names(const Policy *policy, FILE *out)
{
	fputs("\n# Each group has a subgroup without quota for its nice jobs. They count against the group,\n"
	      "# and get only what its ordinary jobs leave.\n"
	      "GROUP_NAMES =",
	      out);
	for (size_t i = 1; i < policy->group_count; i++)
		fprintf(out, "%s \\\n  %s, %s." NICE_NAME, i > 1 ? "," : "",
			policy->groups[i]->name, policy->groups[i]->name);
	fputc('\n', out);
}

/* Every knob is written, so that it overrides any earlier value of the site's. */
static int write_group(const Group *group, const QuotaSums *siblings, FILE *out, Error *error)
{
	const Setting *quota = &group->settings[KEY_QUOTA];
	bool surplus = group_accepts_surplus(group);
	double amount = siblings->contributions > 0
				? group->settings[KEY_CONTRIBUTION].number / siblings->contributions
				: quota->number;

	if (strchr(group->name, '-')) {
		if (amount <= 0 && surplus)
			return 0;
		return fail(
			error, -EINVAL,
			"%s:%u: HTCondor cannot set a quota or a cap for %s, as its settings have no hyphens. Use _ in the name.",
			group->declared.file, group->declared.line, group->name);
	}

	fprintf(out, "\nGROUP_QUOTA_%s%s = %.15g\n", quota->is_in_cores ? "" : "DYNAMIC_",
		group->name, amount);
	fprintf(out, "GROUP_QUOTA_%s%s =\n", quota->is_in_cores ? "DYNAMIC_" : "", group->name);
	fprintf(out, "GROUP_ACCEPT_SURPLUS_%s = %s\n", group->name, surplus ? "true" : "false");
	fprintf(out, "GROUP_AUTOREGROUP_%s = false\n", group->name);
	return 0;
}

int export_negotiator(const Policy *policy, FILE *out, Error *error)
{
	const Setting *pool_cores = &policy_root(policy)->settings[KEY_POOL_CORES];
	const Setting *half_life = &policy_root(policy)->settings[KEY_HALF_LIFE];
	AUTO_FREE QuotaSums *sums = NEW(QuotaSums, policy->group_count);
	int r = 0;

	fputs(HEADER "# For the negotiator.\n\n"
		     "# Oversubscription and autoregroup would each let a group pass its cap.\n"
		     "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false\n"
		     "GROUP_AUTOREGROUP = false\n"
		     "GROUP_ACCEPT_SURPLUS = true\n",
	      out);
	if (setting_is_written(pool_cores))
		fprintf(out, POOL_CORES_KNOB " = %.0f\n", pool_cores->number);
	if (setting_is_written(half_life))
		fprintf(out, "PRIORITY_HALFLIFE = %.15g\n", usec_to_seconds(half_life->usec));
	write_group_names(policy, out);

	for (size_t i = 0; r >= 0 && i < policy->group_count; i++) {
		const Group *group = policy->groups[i];

		sums[i] = quota_sum_children(group);
		if (group->parent)
			r = write_group(group, &sums[group->parent->index], out, error);
	}
	fputc('\n', out);
	return r;
}

int export_schedd(const Policy *policy, UnixGroupLister lister, FILE *out, Error *error)
{
	AUTO_JSON json_t *rules = NULL;

	int r = access_rules(policy, lister, &rules, error);
	if (r < 0)
		return r;

	AUTO_FREE char *is_member = lookup_membership(
		rules, &(JobTerms){ "TARGET.AccountingGroup", "TARGET.User", "\"$(UID_DOMAIN)\"" });
	AUTO_FREE char *nice_name = lookup_nice_name(policy);
	fprintf(out,
		HEADER
		"# For each schedd. It must be read after any transform of the site's that sets a group.\n\n"
		"# The group is fixed at submission: an expression becomes its value, and edits are refused.\n"
		"JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) CgquotaFixGroup CgquotaNice\n"
		"JOB_TRANSFORM_CgquotaFixGroup @=end\n"
		"  EVALSET AccountingGroup AccountingGroup\n"
		"@end\n"
		"IMMUTABLE_JOB_ATTRS = $(IMMUTABLE_JOB_ATTRS) AccountingGroup\n\n"
		"# The negotiator would charge " NICE_PREFIX
		"GROUP.user to no group, so it would escape the group's cap.\n"
		"JOB_TRANSFORM_CgquotaNice @=end\n"
		"  REQUIREMENTS isString(AccountingGroup) && (NiceUser =?= true || substr(AccountingGroup, 0, %zu) == \"" NICE_PREFIX
		"\")\n"
		"  SET CgquotaLookup %s\n"
		"  EVALSET AccountingGroup CgquotaLookup.Renamed\n"
		"  DELETE CgquotaLookup\n"
		"@end\n\n"
		"# The members of Unix groups are those at the time of the export.\n"
		"SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) CgquotaMember\n"
		"SUBMIT_REQUIREMENT_CgquotaMember = %s.Allowed\n"
		"SUBMIT_REQUIREMENT_CgquotaMember_REASON = strcat(TARGET.Owner, \" is not a member of \", "
		"isString(TARGET.AccountingGroup) ? strcat(\"the group in \", TARGET.AccountingGroup) : \"the pool\", "
		"\". Use another group, or ask the pool's admin to add you.\")\n",
		strlen(NICE_PREFIX), nice_name, is_member);
	return 0;
}
