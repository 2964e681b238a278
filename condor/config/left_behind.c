#include "condor/config/left_behind.h"

#include <fnmatch.h>

#include "common/text.h"
#include "condor/knobs.h"

/* The first pattern that matches a knob speaks for it. */
static const struct {
	const char *pattern;
	const char *advice; /* NULL for nothing to say */
} left_behind[] = {
	{ "*AssignAccountingGroup*", NULL },
	{ "*PRIO_FACTOR*",
	  "Priority factors stay with the negotiator. ChargeFactor= weighs a group's usage." },
	{ "*GROUP_SORT_EXPR", "cgquota ranks groups by their measured usage." },
	{ "*SLOT_WEIGHT*", "cgquota counts cores." },
	{ "*_LIMIT", "Concurrency limits stay with the negotiator." },
	{ "*SYSTEM_PERIODIC_*", "If that limits runtime, write it as MaxRuntime=." },
	{ "*POOLSIZE_CONSTRAINT", "Quotas divide PoolCores=." },
	{ "*GROUP_DYNAMIC_MACH_CONSTRAINT", "Quotas divide PoolCores=." },
	{ "*PREEMPT", "If that limits runtime, write it as MaxRuntime=." },
	{ "*WANT_HOLD", "If that limits runtime, write it as MaxRuntime=." },
	{ "*CLASSAD_USER_MAPFILE_*", "If that maps users to groups, give it as --map-file." },
};

/* On a wired node cgquota's own drop-in has set these two, around the site's value or "false". */
static bool is_only_wrapper(const char *knob)
{
	if (!text_equal(knob, "PREEMPT") && !text_equal(knob, "WANT_HOLD"))
		return false;

	AUTO_JSON json_t *knobs = allocated(json_pack("{sn sn}", knob, "CGQUOTA_HOLD"));
	knobs_read("STARTD", knobs, &(Error){ "" });
	AUTO_FREE char *wrapper =
		string_format("%s || (false)", json_text_at(knobs, "CGQUOTA_HOLD"));
	return strcasecmp(json_text_at(knobs, knob), wrapper) == 0;
}

int note_left_behind(Draft *draft, Error *error)
{
	const char *first[COUNT_OF(left_behind)] = { 0 };
	size_t counts[COUNT_OF(left_behind)] = { 0 };
	AUTO_JSON json_t *changed = NULL;

	int r = knobs_list_changed(&changed, error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < json_array_size(changed); i++) {
		const char *knob = json_string_value(json_array_get(changed, i));
		size_t kind = 0;

		while (kind < COUNT_OF(left_behind) &&
		       fnmatch(left_behind[kind].pattern, knob, FNM_CASEFOLD) != 0)
			kind++;
		if (kind < COUNT_OF(left_behind) && !is_only_wrapper(knob) && counts[kind]++ == 0)
			first[kind] = knob;
	}

	for (size_t kind = 0; kind < COUNT_OF(left_behind); kind++) {
		if (counts[kind] == 1 && left_behind[kind].advice)
			draft_note(draft, "%s. %s", first[kind], left_behind[kind].advice);
		else if (counts[kind] > 1 && left_behind[kind].advice)
			draft_note(draft, "%s and %zu like it. %s", first[kind], counts[kind] - 1,
				   left_behind[kind].advice);
	}
	return 0;
}
