#include "condor/config/import_quotas.h"

#include <errno.h>
#include <math.h>

#include "condor/config/export.h"
#include "condor/knobs.h"
#include "condor/tool.h"

#define OVERSUBSCRIPTION_KNOB "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"
#define USE_WEIGHTS_KNOB "NEGOTIATOR_USE_SLOT_WEIGHTS"
#define SLOT_CONSTRAINT_KNOB "NEGOTIATOR_SLOT_CONSTRAINT"
#define SIZE_CONSTRAINT_KNOB "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT"
#define OLD_SIZE_CONSTRAINT_KNOB "GROUP_DYNAMIC_MACH_CONSTRAINT"

/* A smaller difference would not show in the two decimals of a note. */
#define CORES_PRECISION 0.005

static int read_numbers(const Draft *draft, Map *numbers, Error *error)
{
	static const char *const per_group[] = { "GROUP_QUOTA_", "GROUP_QUOTA_DYNAMIC_",
						 "GROUP_ACCEPT_SURPLUS_", "GROUP_AUTOREGROUP_" };

	for (size_t i = 1; i < draft->group_count; i++)
		for (size_t j = 0; j < COUNT_OF(per_group); j++) {
			AUTO_FREE char *knob =
				string_format("%s%s", per_group[j], draft->groups[i].name);
			knobs_add(numbers, knob);
		}

	int r = knobs_read("NEGOTIATOR", numbers, error);
	return r < 0 ? r : knobs_evaluate("NEGOTIATOR", numbers, error);
}

/* NAN if the knob is not set. */
static double number_of(const Map *numbers, const char *prefix, const DraftGroup *group)
{
	AUTO_FREE char *knob = string_format("%s_%s", prefix, group->name);

	return knob_number(numbers, knob, NAN);
}

/* A group's own value of a knob such as GROUP_ACCEPT_SURPLUS, or else the pool's. */
static bool is_on_for(const Map *numbers, const char *knob, const DraftGroup *group)
{
	double own = number_of(numbers, knob, group);

	return (isnan(own) ? knob_number(numbers, knob, 0) : own) != 0;
}

/* The negotiator does not start with a quota out of range, so such a quota is a mistake. */
static int import_quota(const Map *numbers, DraftGroup *group, Error *error)
{
	double cores = number_of(numbers, "GROUP_QUOTA", group);
	double part = number_of(numbers, "GROUP_QUOTA_DYNAMIC", group);

	if (cores < 0 || cores > POOL_CORES_MAX)
		return fail(error, -ERANGE,
			    "GROUP_QUOTA_%s is %g, which is not a valid number of cores.",
			    group->name, cores);
	if (isnan(cores) && (part < 0 || part > 1))
		return fail(error, -ERANGE,
			    "GROUP_QUOTA_DYNAMIC_%s is %g, and must be from 0 to 1.", group->name,
			    part);

	group->quota_cores = cores;
	group->quota_part = part;
	group->accept_surplus = is_on_for(numbers, "GROUP_ACCEPT_SURPLUS", group);
	return 0;
}

static const char *text_or(const Map *knobs, const char *name, const char *otherwise)
{
	return knob_text(knobs, name)[0] ? knob_text(knobs, name) : otherwise;
}

/* Counts the pool as the negotiator does: only the slots that it counts, and by their weights. */
static int ask_collector_for_cores(bool weighted, double *cores, Error *error)
{
	AUTO_KNOBS Map knobs =
		KNOBS(SLOT_CONSTRAINT_KNOB, SIZE_CONSTRAINT_KNOB, OLD_SIZE_CONSTRAINT_KNOB);
	AUTO_FREE char *output = NULL;

	int r = knobs_read("NEGOTIATOR", &knobs, error);
	if (r < 0)
		return r;

	AUTO_FREE char *constraint =
		string_format("(%s) && (%s)", text_or(&knobs, SLOT_CONSTRAINT_KNOB, "true"),
			      text_or(&knobs, SIZE_CONSTRAINT_KNOB,
				      text_or(&knobs, OLD_SIZE_CONSTRAINT_KNOB, "true")));
	const char *size =
		weighted ? "SlotWeight ?: Cpus" : "PartitionableSlot =?= true ? Cpus : 1";

	r = tool_run(
		(const char *[]){ "condor_status", "-constraint", constraint, "-af", size, NULL },
		&output, error);
	for (char *rest = output, *line; r >= 0 && (line = strsep(&rest, "\n"));)
		*cores += strtod(line, NULL);
	if (*cores >= 1)
		return 0;
	return fail(error, -ENODATA,
		    "A fixed quota needs the size of the pool. Give it with --cores. (%s)",
		    r < 0 ? error->text : "The collector knows of no slots.");
}

static int import_pool_size(Draft *draft, const Map *numbers, Error *error)
{
	if (draft->pool_cores < 1)
		draft->pool_cores = knob_number(numbers, POOL_CORES_KNOB, 0);
	for (size_t i = 1; i < draft->group_count && draft->pool_cores < 1; i++)
		if (!isnan(draft->groups[i].quota_cores))
			return ask_collector_for_cores(knob_number(numbers, USE_WEIGHTS_KNOB, 0) !=
							       0,
						       &draft->pool_cores, error);
	return 0;
}

static size_t index_of(const Draft *draft, const DraftGroup *group)
{
	return (size_t)(group - draft->groups);
}

/* Each group's quota in cores, as the negotiator works it out. Oversubscribed fixed quotas do not
 * shrink to fit. The caller frees the array. */
static double *quotas_in_cores(const Draft *draft, bool oversubscribed)
{
	AUTO_FREE double *fixed = NEW(double, draft->group_count);
	AUTO_FREE double *parts = NEW(double, draft->group_count);
	double *cores = NEW(double, draft->group_count);

	for (const DraftGroup *group = draft->groups + 1;
	     group < draft->groups + draft->group_count; group++)
		if (!isnan(group->quota_cores))
			fixed[index_of(draft, group->parent)] += group->quota_cores;
		else if (!isnan(group->quota_part))
			parts[index_of(draft, group->parent)] += group->quota_part;

	cores[0] = fmax(draft->pool_cores, 1);
	for (size_t i = 1; i < draft->group_count; i++) {
		const DraftGroup *group = &draft->groups[i];
		size_t parent = index_of(draft, group->parent);
		double given = oversubscribed ? fixed[parent] : fmin(fixed[parent], cores[parent]);

		if (cores[parent] > 0 && group->quota_cores > 0)
			cores[i] = group->quota_cores * given / fixed[parent];
		else if (isnan(group->quota_cores) && group->quota_part > 0)
			cores[i] = group->quota_part * fmax(cores[parent] - given, 0) /
				   fmax(parts[parent], 1);
	}
	return cores;
}

/* Sites write "no cap" as a fixed quota that is larger than the pool. Once that quota shrinks to
 * fit, only surplus lets the group have as much. */
static void import_shrunk_quota(Draft *draft, DraftGroup *group, double before, double after)
{
	const char *cap =
		group->accept_surplus ? "It can get more as surplus." : "That is also its cap.";

	if (!group->accept_surplus && before >= draft->pool_cores) {
		group->accept_surplus = true;
		cap = "It has no cap now, since its cap was not less than the pool.";
	}
	draft_not_carried(
		draft,
		"%s had a quota of %.2f cores, and gets %.2f, as quotas in a policy shrink to fit. %s",
		group->name, before, after, cap);
}

static void import_oversubscription(Draft *draft)
{
	AUTO_FREE double *before = quotas_in_cores(draft, true),
			 *after = quotas_in_cores(draft, false);
	AUTO_MAP Map parents = { 0 };

	for (size_t i = 1; i < draft->group_count; i++) {
		DraftGroup *group = &draft->groups[i];

		if (group->parent->parent && before[i] > 0)
			map_add_key(&parents, group->parent->name);
		if (before[i] - after[i] >= CORES_PRECISION)
			import_shrunk_quota(draft, group, before[i], after[i]);
	}

	AUTO_FREE char *names = names_join(&parents, ", ");
	if (names[0])
		draft_not_carried(
			draft,
			OVERSUBSCRIPTION_KNOB
			", for %s. HTCondor lets such a group keep the quota that it gave its subgroups. In a policy that quota counts once, so the group can get less of a full pool.",
			names);
}

/* The nearest group from this one up that accepts no surplus, or NULL. */
static const DraftGroup *find_cap(const DraftGroup *group)
{
	while (group && group->accept_surplus)
		group = group->parent;
	return group;
}

static void note_moved_cap(Draft *draft, const DraftGroup *group, const DraftGroup *before)
{
	const DraftGroup *after = find_cap(group);

	if (after && !before)
		draft_not_carried(draft,
				  "GROUP_AUTOREGROUP for %s, which now stays within the cap of %s.",
				  group->name, after->name);
	else if (after != before)
		draft_not_carried(
			draft,
			"the cap of %s on %s, which can now get more. GROUP_AUTOREGROUP lifted that cap only for other jobs.",
			before->name, group->name);
}

/* A group with autoregroup may use any spare core, in spite of its own cap and its ancestors' caps.
 * Surplus does the same, except that a cap in a policy applies to a whole subtree. */
static void import_autoregroup(Draft *draft, const Map *numbers)
{
	AUTO_FREE const DraftGroup **caps = NEW(const DraftGroup *, draft->group_count);
	AUTO_MAP Map regrouped = { 0 };

	for (size_t i = 1; i < draft->group_count; i++)
		if (is_on_for(numbers, "GROUP_AUTOREGROUP", &draft->groups[i]))
			map_add_key(&regrouped, draft->groups[i].name);
		else
			caps[i] = find_cap(&draft->groups[i]);

	for (size_t i = 1; i < draft->group_count; i++) {
		DraftGroup *group = &draft->groups[i];

		if (map_find(&regrouped, group->name))
			group->accept_surplus = true;
		note_moved_cap(draft, group, caps[i]);
	}

	AUTO_FREE char *names = names_join(&regrouped, ", ");
	if (names[0])
		draft_please_check(
			draft,
			"GROUP_AUTOREGROUP became AcceptSurplus=yes for %s. Spare cores are now divided by quota, and not by user priority.",
			names);
}

int import_quotas(Draft *draft, Error *error)
{
	AUTO_KNOBS Map numbers =
		KNOBS("GROUP_ACCEPT_SURPLUS", "GROUP_AUTOREGROUP", "PRIORITY_HALFLIFE",
		      OVERSUBSCRIPTION_KNOB, USE_WEIGHTS_KNOB, POOL_CORES_KNOB);

	int r = read_numbers(draft, &numbers, error);
	for (size_t i = 1; r >= 0 && i < draft->group_count; i++)
		r = import_quota(&numbers, &draft->groups[i], error);
	if (r >= 0)
		r = import_pool_size(draft, &numbers, error);
	if (r < 0)
		return r;

	draft->half_life_seconds = knob_number(&numbers, "PRIORITY_HALFLIFE", 0);
	import_autoregroup(draft, &numbers);
	if (knob_number(&numbers, OVERSUBSCRIPTION_KNOB, 0) != 0)
		import_oversubscription(draft);
	return 0;
}
