#include "condor/import.h"

#include <errno.h>
#include <math.h>

#include "common/file.h"
#include "common/text.h"
#include "condor/draft.h"
#include "condor/export.h"
#include "condor/groupmap.h"
#include "condor/knobs.h"
#include "condor/left_behind.h"
#include "condor/tool.h"

/* The map that HTCondor's AssignAccountingGroup feature uses. */
#define MAP_FILE_KNOB "CLASSAD_USER_MAPFILE_AssignAccountingGroup"
#define MAP_DATA_KNOB "CLASSAD_USER_MAPDATA_AssignAccountingGroup"

typedef struct Import {
	Draft *draft;
	json_t *map_knobs;
	json_t *numbers;
	const char *map_name; /* NULL without a map */
} Import;

static void import_clear(Import *import)
{
	json_decref(import->map_knobs);
	json_decref(import->numbers);
}

static int compare_names(const void *a, const void *b)
{
	return group_name_compare(*(char *const *)a, *(char *const *)b);
}

static DraftGroup *find_group(const Draft *draft, const char *name, size_t length)
{
	AUTO_FREE char *key = allocated(strndup(name, length));

	return draft->groups ? bsearch(&key, draft->groups, draft->group_count, sizeof(DraftGroup),
				       compare_names)
			     : NULL;
}

static void add_group(Draft *draft, const char *name)
{
	const char *dot = strrchr(name, '.'), *fault = group_name_fault(name);

	if (find_group(draft, name, strlen(name)) || (dot && strcasecmp(dot + 1, NICE_NAME) == 0))
		return;
	if (fault)
		draft_note(draft, "group %s, as %s.", name, fault);
	else if (dot && !find_group(draft, name, (size_t)(dot - name)))
		draft_note(draft,
			   "group %s, whose parent is not in GROUP_NAMES. HTCondor ignores it too.",
			   name);
	else
		APPEND(draft->groups, draft->group_count,
		       ((DraftGroup){ string_copy(name), .users = allocated(json_array()) }));
}

static int read_groups(Draft *draft, Error *error)
{
	AUTO_FREE char **names = NULL;
	char *position = NULL;
	size_t count = 0;

	AUTO_JSON json_t *texts = allocated(json_pack("{sn}", "GROUP_NAMES"));
	int r = knobs_read("NEGOTIATOR", texts, error);
	if (r < 0)
		return r;

	AUTO_FREE char *list = string_copy(json_text_at(texts, "GROUP_NAMES"));
	for (char *name = strtok_r(list, WHITESPACE ",", &position); name;
	     name = strtok_r(NULL, WHITESPACE ",", &position))
		APPEND(names, count, name);
	if (count > 0)
		qsort(names, count, sizeof(char *), compare_names);
	for (size_t i = 0; i < count; i++)
		add_group(draft, names[i]);

	if (draft->group_count > GROUPS_MAX)
		return fail(error, -E2BIG, "GROUP_NAMES is over the limit of %d groups.",
			    GROUPS_MAX);
	return 0;
}

static int read_numbers(Import *import, Error *error)
{
	static const char *const per_group[] = { "GROUP_QUOTA_", "GROUP_QUOTA_DYNAMIC_",
						 "GROUP_ACCEPT_SURPLUS_", "GROUP_AUTOREGROUP_" };
	const Draft *draft = import->draft;

	import->numbers = allocated(json_pack(
		"{sn sn sn sn sn}", "GROUP_ACCEPT_SURPLUS", "GROUP_AUTOREGROUP",
		"PRIORITY_HALFLIFE", "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", POOL_CORES_KNOB));
	for (size_t i = 0; i < draft->group_count; i++)
		for (size_t j = 0; j < COUNT_OF(per_group); j++) {
			AUTO_FREE char *knob =
				string_format("%s%s", per_group[j], draft->groups[i].name);
			json_object_set_new(import->numbers, knob, json_null());
		}

	int r = knobs_read("NEGOTIATOR", import->numbers, error);
	return r < 0 ? r : knobs_evaluate("NEGOTIATOR", import->numbers, error);
}

/* NAN if the knob is not set. */
static double number_of(const Import *import, const char *prefix, const char *group)
{
	AUTO_FREE char *knob = string_format("%s%s", prefix, group);
	const json_t *value = json_object_get(import->numbers, knob);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

/* A group's own value of a knob such as GROUP_ACCEPT_SURPLUS, or else the pool's. */
static bool is_on_for(const Import *import, const char *knob, const char *group)
{
	AUTO_FREE char *prefix = string_format("%s_", knob);
	double own = number_of(import, prefix, group);

	return (isnan(own) ? json_number_at(import->numbers, knob) : own) != 0;
}

static int ask_collector_for_cores(double *cores, Error *error)
{
	const char *argv[] = { "condor_status", "-af", "Cpus", NULL };
	AUTO_FREE char *output = NULL;

	int r = tool_run(argv, &output, error);
	for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
		*cores += strtod(line, NULL);
	if (*cores >= 1)
		return 0;
	return fail(error, -ENODATA,
		    "A fixed quota needs the size of the pool. Give it with --cores. (%s)",
		    r < 0 ? error->text : "The collector knows of no slots.");
}

/* The negotiator does not start with a quota out of range, so such a one is no one's intent. */
static int take_quota(const Import *import, DraftGroup *group, Error *error)
{
	double cores = number_of(import, "GROUP_QUOTA_", group->name);
	double part = number_of(import, "GROUP_QUOTA_DYNAMIC_", group->name);

	if (cores < 0 || cores > POOL_CORES_MAX)
		return fail(error, -ERANGE, "GROUP_QUOTA_%s is %g, which is no number of cores.",
			    group->name, cores);
	if (isnan(cores) && (part < 0 || part > 1))
		return fail(error, -ERANGE,
			    "GROUP_QUOTA_DYNAMIC_%s is %g, and must be from 0 to 1.", group->name,
			    part);

	group->quota_cores = cores;
	group->quota_part = part;
	group->accept_surplus = is_on_for(import, "GROUP_ACCEPT_SURPLUS", group->name);
	return 0;
}

static int take_numbers(const Import *import, Error *error)
{
	Draft *draft = import->draft;
	bool any_fixed = false;

	for (size_t i = 0; i < draft->group_count; i++) {
		int r = take_quota(import, &draft->groups[i], error);
		if (r < 0)
			return r;
		any_fixed = any_fixed || !isnan(draft->groups[i].quota_cores);
	}

	draft->half_life_seconds = json_number_at(import->numbers, "PRIORITY_HALFLIFE");
	if (draft->pool_cores < 1)
		draft->pool_cores = json_number_at(import->numbers, POOL_CORES_KNOB);
	return any_fixed && draft->pool_cores < 1
		       ? ask_collector_for_cores(&draft->pool_cores, error)
		       : 0;
}

/* The group that HTCondor charges for the name. */
static DraftGroup *find_deepest(const Draft *draft, const char *name)
{
	DraftGroup *group = NULL;

	for (const char *end = name + strlen(name); end && !group;
	     end = memrchr(name, '.', (size_t)(end - name)))
		group = find_group(draft, name, (size_t)(end - name));
	return group;
}

static void on_map_entry(void *context, const MapEntry *entry)
{
	const Import *import = context;
	Draft *draft = import->draft;
	DraftGroup *group = entry->group ? find_deepest(draft, entry->group) : NULL;

	if (!entry->group) {
		draft_note(draft,
			   "%s:%u, which is not \"* USER GROUPS\", so every group is open to all.",
			   import->map_name, entry->line);
		draft->all_open = true;
	} else if (strchr(entry->group, '\\')) {
		draft_note(draft,
			   "%s:%u, which computes the group's name, so every group is open to all.",
			   import->map_name, entry->line);
		draft->all_open = true;
	} else if (!group) {
		draft_note(draft, "%s:%u, as %s is not in GROUP_NAMES.", import->map_name,
			   entry->line, entry->group);
	} else if (entry->user && member_is_plain_user(entry->user)) {
		json_array_append_new(group->users, json_string(entry->user));
	} else {
		draft_note(draft, "%s:%u, which names no single user, so %s is open to all.",
			   import->map_name, entry->line, group->name);
		group->open = true;
	}
}

static int read_members(Import *import, const char *map_file, Error *error)
{
	Draft *draft = import->draft;
	AUTO_FREE char *text = NULL;

	import->map_knobs = allocated(json_pack("{sn sn}", MAP_FILE_KNOB, MAP_DATA_KNOB));
	int r = knobs_read("SCHEDD", import->map_knobs, error);
	if (r < 0)
		return r;

	import->map_name = map_file ? map_file : json_text_at(import->map_knobs, MAP_FILE_KNOB);
	if (import->map_name[0]) {
		r = file_read_text(import->map_name, &text, error);
		if (r < 0)
			return r;
	} else {
		text = string_copy(json_text_at(import->map_knobs, MAP_DATA_KNOB));
		import->map_name = text[0] ? MAP_DATA_KNOB : NULL;
	}
	draft->has_members = import->map_name != NULL;
	if (!draft->has_members && draft->group_count > 0)
		draft_note(
			draft,
			"members, as no map is configured here. If a submit node has one, give it as --map-file.");
	groupmap_read(text, on_map_entry, import);
	return 0;
}

static void note_ways_past_quotas(const Import *import)
{
	Draft *draft = import->draft;
	bool regroups = false;

	for (size_t i = 0; i < draft->group_count; i++)
		regroups =
			regroups || is_on_for(import, "GROUP_AUTOREGROUP", draft->groups[i].name);
	if (regroups)
		draft_note(
			draft,
			"GROUP_AUTOREGROUP. A group gets more than its quota only through AcceptSurplus=.");
	if (draft->group_count > 0 &&
	    json_number_at(import->numbers, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION") > 0)
		draft_note(
			draft,
			"NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION, which is on. In a policy the quotas never add up to more than the pool.");
}

int import_policy(const ImportOptions *options, FILE *out, json_t *notes, Error *error)
{
	__attribute__((cleanup(draft_clear)))
	Draft draft = { .pool_cores = options->pool_cores, .notes = notes };
	__attribute__((cleanup(import_clear))) Import import = { .draft = &draft };

	int r = read_groups(&draft, error);
	if (r >= 0)
		r = read_numbers(&import, error);
	if (r >= 0)
		r = take_numbers(&import, error);
	if (r >= 0)
		r = read_members(&import, options->map_file, error);
	if (r < 0)
		return r;

	note_ways_past_quotas(&import);
	r = note_left_behind(&draft, error);
	if (r >= 0)
		draft_write(&draft, out);
	return r;
}
