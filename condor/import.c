#include "condor/import.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>

#include "common/file.h"
#include "common/text.h"
#include "condor/export.h"
#include "condor/groupmap.h"
#include "condor/knobs.h"
#include "condor/tool.h"

/* The map that HTCondor's AssignAccountingGroup feature uses. */
#define MAP_FILE_KNOB "CLASSAD_USER_MAPFILE_AssignAccountingGroup"
#define MAP_DATA_KNOB "CLASSAD_USER_MAPDATA_AssignAccountingGroup"

typedef struct Imported {
	char *name;
	json_t *users;
	bool open; /* the map gives it to users whom it does not name */
} Imported;

typedef struct Import {
	json_t *map_knobs;
	json_t *numbers;
	Imported *groups; /* in tree order */
	size_t group_count;
	const char *map_name; /* NULL without a map */
	bool unread_map_lines;
	double pool_cores;
	json_t *notes;
} Import;

#define note(import, ...)                                                                          \
	do {                                                                                       \
		Error noted;                                                                       \
		error_format(&noted, __VA_ARGS__);                                                 \
		json_array_append_new((import)->notes, json_string(noted.text));                   \
	} while (0)

static void import_clear(Import *import)
{
	for (size_t i = 0; i < import->group_count; i++) {
		free(import->groups[i].name);
		json_decref(import->groups[i].users);
	}
	free(import->groups);
	json_decref(import->map_knobs);
	json_decref(import->numbers);
}

static int compare_names(const void *a, const void *b)
{
	return group_name_compare(*(char *const *)a, *(char *const *)b);
}

static Imported *find_group(const Import *import, const char *name, size_t length)
{
	AUTO_FREE char *key = allocated(strndup(name, length));

	return import->groups ? bsearch(&key, import->groups, import->group_count, sizeof(Imported),
					compare_names)
			      : NULL;
}

static void add_group(Import *import, const char *name)
{
	const char *dot = strrchr(name, '.'), *fault = group_name_fault(name);

	if (find_group(import, name, strlen(name)) || (dot && strcasecmp(dot + 1, NICE_NAME) == 0))
		return;
	if (fault)
		note(import, "group %s, as %s.", name, fault);
	else if (dot && !find_group(import, name, (size_t)(dot - name)))
		note(import,
		     "group %s, whose parent is not in GROUP_NAMES. HTCondor ignores it too.",
		     name);
	else
		APPEND(import->groups, import->group_count,
		       ((Imported){ string_copy(name), allocated(json_array()), false }));
}

static int read_groups(Import *import, Error *error)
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
		add_group(import, names[i]);

	if (import->group_count > GROUPS_MAX)
		return fail(error, -E2BIG, "GROUP_NAMES is over the limit of %d groups.",
			    GROUPS_MAX);
	return 0;
}

static int read_numbers(Import *import, Error *error)
{
	static const char *const per_group[] = { "GROUP_QUOTA_", "GROUP_QUOTA_DYNAMIC_",
						 "GROUP_ACCEPT_SURPLUS_", "GROUP_AUTOREGROUP_" };

	import->numbers = allocated(json_pack(
		"{sn sn sn sn sn}", "GROUP_ACCEPT_SURPLUS", "GROUP_AUTOREGROUP",
		"PRIORITY_HALFLIFE", "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", POOL_CORES_KNOB));
	for (size_t i = 0; i < import->group_count; i++)
		for (size_t j = 0; j < COUNT_OF(per_group); j++) {
			AUTO_FREE char *knob =
				string_format("%s%s", per_group[j], import->groups[i].name);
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
static int check_quotas(Import *import, Error *error)
{
	bool any_fixed = false;

	for (size_t i = 0; i < import->group_count; i++) {
		const char *name = import->groups[i].name;
		double fixed = number_of(import, "GROUP_QUOTA_", name),
		       part = number_of(import, "GROUP_QUOTA_DYNAMIC_", name);

		if (fixed < 0 || fixed > POOL_CORES_MAX)
			return fail(error, -ERANGE,
				    "GROUP_QUOTA_%s is %g, which is no number of cores.", name,
				    fixed);
		if (isnan(fixed) && (part < 0 || part > 1))
			return fail(error, -ERANGE,
				    "GROUP_QUOTA_DYNAMIC_%s is %g, and must be from 0 to 1.", name,
				    part);
		any_fixed = any_fixed || !isnan(fixed);
	}

	if (import->pool_cores < 1)
		import->pool_cores = json_number_at(import->numbers, POOL_CORES_KNOB);
	return any_fixed && import->pool_cores < 1
		       ? ask_collector_for_cores(&import->pool_cores, error)
		       : 0;
}

/* The group that HTCondor charges for the name. */
static Imported *find_deepest(const Import *import, const char *name)
{
	Imported *group = NULL;

	for (const char *end = name + strlen(name); end && !group;
	     end = memrchr(name, '.', (size_t)(end - name)))
		group = find_group(import, name, (size_t)(end - name));
	return group;
}

static void on_map_entry(void *context, const MapEntry *entry)
{
	Import *import = context;
	Imported *group = entry->group ? find_deepest(import, entry->group) : NULL;

	if (!entry->group) {
		note(import,
		     "%s:%u, which is not \"* USER GROUPS\", so every group is open to all.",
		     import->map_name, entry->line);
		import->unread_map_lines = true;
	} else if (strchr(entry->group, '\\')) {
		note(import,
		     "%s:%u, which computes the group's name, so every group is open to all.",
		     import->map_name, entry->line);
		import->unread_map_lines = true;
	} else if (!group) {
		note(import, "%s:%u, as %s is not in GROUP_NAMES.", import->map_name, entry->line,
		     entry->group);
	} else if (entry->user && member_is_plain_user(entry->user)) {
		json_array_append_new(group->users, json_string(entry->user));
	} else {
		note(import, "%s:%u, which names no single user, so %s is open to all.",
		     import->map_name, entry->line, group->name);
		group->open = true;
	}
}

static int read_members(Import *import, const char *map_file, Error *error)
{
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
	if (!import->map_name && import->group_count > 0)
		note(import,
		     "members, as no map is configured here. If a submit node has one, give it as --map-file.");
	groupmap_read(text, on_map_entry, import);
	return 0;
}

/* Settings with no counterpart in a policy. The first pattern that matches a knob speaks for it. */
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

static void note_left_behind(Import *import, const json_t *changed)
{
	const char *first[COUNT_OF(left_behind)] = { 0 };
	size_t counts[COUNT_OF(left_behind)] = { 0 };

	for (size_t i = 0; i < json_array_size(changed); i++) {
		const char *knob = json_string_value(json_array_get(changed, i));
		size_t kind = 0;

		while (kind < COUNT_OF(left_behind) &&
		       fnmatch(left_behind[kind].pattern, knob, FNM_CASEFOLD) != 0)
			kind++;
		if (kind < COUNT_OF(left_behind) && counts[kind]++ == 0)
			first[kind] = knob;
	}

	for (size_t kind = 0; kind < COUNT_OF(left_behind); kind++) {
		if (counts[kind] == 1 && left_behind[kind].advice)
			note(import, "%s. %s", first[kind], left_behind[kind].advice);
		else if (counts[kind] > 1 && left_behind[kind].advice)
			note(import, "%s and %zu like it. %s", first[kind], counts[kind] - 1,
			     left_behind[kind].advice);
	}
}

static void note_ways_past_quotas(Import *import)
{
	bool regroups = false;

	for (size_t i = 0; i < import->group_count; i++)
		regroups =
			regroups || is_on_for(import, "GROUP_AUTOREGROUP", import->groups[i].name);
	if (regroups)
		note(import,
		     "GROUP_AUTOREGROUP. A group gets more than its quota only through AcceptSurplus=.");
	if (import->group_count > 0 &&
	    json_number_at(import->numbers, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION") > 0)
		note(import,
		     "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION, which is on. In a policy the quotas never add up to more than the pool.");
}

/* Without an exponent, which a policy does not take. */
static void write_quota(FILE *out, double amount, const char *unit)
{
	AUTO_FREE char *digits = string_format("%.13f", amount);
	int length = (int)strlen(digits);

	while (digits[length - 1] == '0')
		length--;
	fprintf(out, "Quota=%.*s%s\n", length - (digits[length - 1] == '.'), digits, unit);
}

static void write_members(const Import *import, const Imported *group, FILE *out)
{
	size_t count = json_array_size(group->users);

	/* Where the map says more than we read, a list would have some member's jobs refused. */
	if (group->open || import->unread_map_lines)
		fputs(count > 0 ? "Members=*\n#Members=" : "Members=*", out);
	else
		fputs(count > 0 ? "Members="
				: "# The map gives this group to nobody.\nMembers=root",
		      out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%s", i > 0 ? " " : "",
			json_string_value(json_array_get(group->users, i)));
	fputc('\n', out);
}

static void write_group(const Import *import, const Imported *group, FILE *out)
{
	double fixed = number_of(import, "GROUP_QUOTA_", group->name);
	double part = number_of(import, "GROUP_QUOTA_DYNAMIC_", group->name);

	fprintf(out, "\n[Group %s]\n", group->name);
	if (!isnan(fixed))
		write_quota(out, fixed, " cores");
	else if (!isnan(part))
		write_quota(out, 100 * part, "%");
	if (!is_on_for(import, "GROUP_ACCEPT_SURPLUS", group->name))
		fputs("AcceptSurplus=no\n", out);
	if (import->map_name)
		write_members(import, group, out);
}

static void write_policy(const Import *import, FILE *out)
{
	double half_life_usec =
		json_number_at(import->numbers, "PRIORITY_HALFLIFE") * (double)USEC_PER_SEC;

	fputs("# Made by `cgquota import htcondor`. See what it comes to with: cgquota quota\n",
	      out);
	for (size_t i = 0; i < json_array_size(import->notes); i++)
		fprintf(out, "# Not carried over: %s\n",
			json_string_value(json_array_get(import->notes, i)));

	fputs("\n[Defaults]\n", out);
	if (import->pool_cores >= 1)
		fprintf(out, "PoolCores=%.0f\n", import->pool_cores);
	if (half_life_usec >= USEC_PER_MSEC)
		fprintf(out, "HalfLife=%s\n",
			duration_format(half_life_usec > (double)DURATION_MAX_USEC
						? USEC_INFINITY
						: (uint64_t)half_life_usec)
				.text);
	for (size_t i = 0; i < import->group_count; i++)
		write_group(import, &import->groups[i], out);
}

int import_policy(const ImportOptions *options, FILE *out, json_t *notes, Error *error)
{
	__attribute__((cleanup(import_clear)))
	Import import = { .pool_cores = options->pool_cores, .notes = notes };
	AUTO_JSON json_t *changed = NULL;

	int r = read_groups(&import, error);
	if (r >= 0)
		r = read_numbers(&import, error);
	if (r >= 0)
		r = check_quotas(&import, error);
	if (r >= 0)
		r = read_members(&import, options->map_file, error);
	if (r >= 0)
		r = knobs_list_changed(&changed, error);
	if (r < 0)
		return r;

	note_ways_past_quotas(&import);
	note_left_behind(&import, changed);
	write_policy(&import, out);
	return 0;
}
