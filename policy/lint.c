#include "policy/lint.h"

#include "common/duration.h"
#include "policy/quota.h"

#define SUM_TOLERANCE 1e-9

typedef struct Linter {
	const Policy *policy;
	UnixGroupLookup lookup;
	LintHandler warn;
	void *context;
} Linter;

static const Key limit_keys[] = { KEY_MAX_RUNTIME, KEY_MAX_CPU_TIME };

__attribute__((format(printf, 3, 4))) static void warn_at(const Linter *linter, Origin origin,
							  const char *format, ...)
{
	va_list arguments;
	Error warning;

	va_start(arguments, format);
	error_vformat(&warning, format, arguments);
	va_end(arguments);
	error_format(&warning, "%s:%u: warning: %s", origin.file, origin.line, warning.text);
	linter->warn(linter->context, warning.text);
}

static void lint_sums(const Linter *linter, const Group *parent)
{
	double pool_cores = policy_root(linter->policy)->settings[KEY_POOL_CORES].number;
	double parent_cores = parent->pool_share * pool_cores;
	const char *name = parent->parent ? parent->name : "the pool";
	QuotaSums sums = quota_sum_children(parent);

	if (sums.fractions > 1 + SUM_TOLERANCE)
		warn_at(linter, parent->first_child->declared,
			"the quotas within %s sum to %g%%, which is over 100%%, so each is scaled down.",
			name, 100 * sums.fractions);
	if (sums.fixed_cores > parent_cores * (1 + SUM_TOLERANCE))
		warn_at(linter, parent->first_child->declared,
			"the fixed quotas within %s sum to %g cores, which is over its %g, so each is scaled down.",
			name, sums.fixed_cores, parent_cores);
}

static void lint_quota(const Linter *linter, const Group *group)
{
	if (group->pool_share > 0)
		return;

	if (!group_accepts_surplus(group))
		warn_at(linter, group->declared,
			"%s has no quota and accepts no surplus, so it gets next to nothing. Set Quota=.",
			group->name);
	else if (!setting_is_written(&group->settings[KEY_QUOTA]) &&
		 !setting_is_written(&group->settings[KEY_CONTRIBUTION]))
		warn_at(linter, group->declared,
			"%s has no quota, so it gets only what the others leave.", group->name);
	else if (group->settings[KEY_QUOTA].number > 0 && group->parent->pool_share > 0)
		warn_at(linter, group->settings[KEY_QUOTA].origin,
			"the quota of %s comes to nothing, because the quotas in cores beside it take all of the parent.",
			group->name);
}

static void lint_access(const Linter *linter, const Group *group)
{
	const Setting *members = group_setting(group, KEY_MEMBERS);

	if (setting_is_written(members))
		return;

	for (size_t i = 0; i < COUNT_OF(limit_keys); i++) {
		uint64_t own = group_setting(group, limit_keys[i])->usec;
		uint64_t usual = group_setting(policy_root(linter->policy), limit_keys[i])->usec;
		if (own > usual) {
			warn_at(linter, group->declared,
				"%s is open to all and has a looser limit (%s=%s, not %s), which anyone can claim. "
				"Set Members=, or Members=* if that is meant.",
				group->name, keys[limit_keys[i]].name, duration_format(own).text,
				duration_format(usual).text);
			return;
		}
	}
	warn_at(linter, group->declared,
		"%s is open to all. Set Members=, or Members=* if that is meant.", group->name);
}

/* A top-level group is not checked, since loosening [Defaults] is the usual way to exempt a
 * group. */
static void lint_loosening(const Linter *linter, const Group *group)
{
	if (group->depth < 2)
		return;

	for (size_t i = 0; i < COUNT_OF(limit_keys); i++) {
		const Setting *own = &group->settings[limit_keys[i]];
		const Setting *parents = group_setting(group->parent, limit_keys[i]);
		if (setting_is_written(own) && own->usec > parents->usec)
			warn_at(linter, own->origin, "%s loosens the %s=%s of its parent to %s.",
				group->name, keys[limit_keys[i]].name, parents->text, own->text);
	}

	const Setting *mode = &group->settings[KEY_MODE];
	if (mode->observes && !group_is_observed(group->parent))
		warn_at(linter, mode->origin,
			"%s loosens its parent: it is only observed, so anyone can use it without limits.",
			group->name);

	const Setting *members = &group->settings[KEY_MEMBERS];
	if (setting_is_written(members) && members->members->everyone &&
	    !group_setting(group->parent, KEY_MEMBERS)->members->everyone)
		warn_at(linter, members->origin,
			"%s loosens the Members= of its parent: anyone can use the quota of %s.",
			group->name, group->parent->name);
}

static void lint_warning_time(const Linter *linter, const Group *group)
{
	const Setting *before = group_setting(group, KEY_WARN_BEFORE),
		      *limit = group_setting(group, KEY_MAX_RUNTIME);
	const Setting *here = setting_is_written(&group->settings[KEY_WARN_BEFORE])
				      ? before
				      : &group->settings[KEY_MAX_RUNTIME];

	if (setting_is_written(here) && before->usec >= limit->usec)
		warn_at(linter, here->origin,
			"WarnBefore=%s is not less than MaxRuntime=%s, so no warning is sent.",
			before->text, limit->text);
}

static void lint_unix_groups(const Linter *linter, const Setting *list)
{
	Error error;

	for (size_t i = 0; list->members && i < list->members->unix_group_count; i++)
		if (linter->lookup("root", list->members->unix_groups[i], &error) < 0)
			warn_at(linter, list->origin,
				"%s. On a node where this lookup fails, the jobs of users "
				"who are not listed by name go back to the queue.",
				error.text);
}

void policy_lint(const Policy *policy, UnixGroupLookup lookup, LintHandler warn, void *context)
{
	const Linter linter = { policy, lookup, warn, context };

	if (policy->file_count > 0 && policy->files[0].is_blank)
		warn_at(&linter, (Origin){ policy->files[0].path, 1 },
			"the file is empty. If it had content before, the daemons refuse it.");
	for (size_t i = 0; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];

		if (group->parent) {
			lint_quota(&linter, group);
			lint_access(&linter, group);
			lint_loosening(&linter, group);
		}
		lint_warning_time(&linter, group);
		lint_unix_groups(&linter, &group->settings[KEY_MEMBERS]);
		lint_unix_groups(&linter, &group->settings[KEY_RUN_USERS]);
		if (group->first_child)
			lint_sums(&linter, group);
	}
}
