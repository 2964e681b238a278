#include "condor/config/import_unsupported.h"

#include <fnmatch.h>

#include "common/text.h"
#include "condor/knobs.h"

/* The first pattern that matches a knob applies. */
static const struct {
	const char *pattern;
	const char *advice; /* NULL for no note */
} unsupported[] = {
	{ "*AssignAccountingGroup*", NULL },
	{ "CLASSAD_USER_MAPFILE_cgquota", NULL },
	{ "*PRIO_FACTOR*",
	  "Priority factors stay with the negotiator. ChargeFactor= weighs a group's usage." },
	{ "*GROUP_SORT_EXPR", "cgquota ranks groups by their measured usage." },
	{ "*SLOT_WEIGHT*", "cgquota counts cores, and not slot weights." },
	{ "*_LIMIT", "Concurrency limits stay with the negotiator." },
	{ "*SYSTEM_PERIODIC_*", "If that limits runtime, write it as MaxRuntime=." },
	{ "*POOLSIZE_CONSTRAINT", "Quotas divide PoolCores=." },
	{ "*GROUP_DYNAMIC_MACH_CONSTRAINT", "Quotas divide PoolCores=." },
	{ "*PREEMPT", "If that limits runtime, write it as MaxRuntime=." },
	{ "*WANT_HOLD", "If that limits runtime, write it as MaxRuntime=." },
	{ "*CLASSAD_USER_MAPFILE_*", "If that maps users to groups, give it as --map-file." },
};

/* cgquota's own drop-in wraps these two knobs. If it wraps only "false", the site has not set
 * them. */
static bool is_only_wrapper(const char *knob)
{
	if (!text_equal(knob, "PREEMPT") && !text_equal(knob, "WANT_HOLD"))
		return false;

	AUTO_KNOBS Map knobs = KNOBS(knob, "CGQUOTA_HOLD");
	knobs_read("STARTD", &knobs, &(Error){ "" });
	AUTO_FREE char *wrapper = string_format("%s || (false)", knob_text(&knobs, "CGQUOTA_HOLD"));
	return strcasecmp(knob_text(&knobs, knob), wrapper) == 0;
}

int import_note_unsupported(Draft *draft, Error *error)
{
	const char *first[COUNT_OF(unsupported)] = { 0 };
	size_t counts[COUNT_OF(unsupported)] = { 0 };
	AUTO_JSON json_t *changed = NULL;

	int r = knobs_list_changed(&changed, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < json_array_size(changed); i++) {
		const char *knob = json_string_value(json_array_get(changed, i));
		size_t kind = 0;

		while (kind < COUNT_OF(unsupported) &&
		       fnmatch(unsupported[kind].pattern, knob, FNM_CASEFOLD) != 0)
			kind++;
		if (kind < COUNT_OF(unsupported) && !is_only_wrapper(knob) && counts[kind]++ == 0)
			first[kind] = knob;
	}

	for (size_t kind = 0; kind < COUNT_OF(unsupported); kind++) {
		if (counts[kind] == 1 && unsupported[kind].advice)
			draft_not_carried(draft, "%s. %s", first[kind], unsupported[kind].advice);
		else if (counts[kind] > 1 && unsupported[kind].advice)
			draft_not_carried(draft, "%s and %zu more of its kind. %s", first[kind],
					  counts[kind] - 1, unsupported[kind].advice);
	}
	return 0;
}
