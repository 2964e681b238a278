#include "simulator/mapping.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"

typedef struct Target {
	const Group *group; /* NULL if several groups match by default */
	bool is_listed;
} Target;

static Label label_of_number(char kind, int64_t number)
{
	Label label;

	snprintf(label.text, sizeof(label.text), "%c%" PRId64, kind, number);
	return label;
}

/* Letter case is ignored, as it is in the policy's names. */
static Label label_of_name(char kind, const char *name)
{
	Label label;

	snprintf(label.text, sizeof(label.text), "%c:%s", kind, name);
	for (char *c = label.text; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return label;
}

Label label_of(const Trace *trace, char kind, int64_t id)
{
	return id >= TRACE_FIRST_NAME ? label_of_name(kind, trace->names[id - TRACE_FIRST_NAME])
				      : label_of_number(kind, id);
}

/* G04, g:G4 and g4 are the same label. */
static bool label_parse(const char *text, Label *label)
{
	char kind = (char)tolower((unsigned char)text[0]);
	int64_t id = -1;

	if (kind != 'g' && kind != 'u')
		return false;
	if (text[1] == ':' && text[2])
		*label = trace_parse_id(text + 2, kind, &id) ? label_of_number(kind, id)
							     : label_of_name(kind, text + 2);
	else if (text_equal(text + 1, "-1") || trace_parse_id(text, kind, &id))
		*label = label_of_number(kind, id);
	else
		return false;
	return true;
}

static void add_default(Mapping *mapping, Label label, const Group *group)
{
	bool is_ambiguous = map_find(&mapping->targets, label.text);

	MAP_ENSURE(&mapping->targets, label.text, Target)->group = is_ambiguous ? NULL : group;
}

Mapping *mapping_new(const Policy *policy)
{
	Mapping *mapping = NEW(Mapping, 1);

	mapping->policy = policy;
	for (size_t i = 1; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];
		const char *dot = strrchr(group->name, '.'), *last = dot ? dot + 1 : group->name;
		Label label;

		add_default(mapping, label_parse(last, &label) ? label : label_of_name('g', last),
			    group);
		if (dot)
			add_default(mapping, label_of_name('g', group->name), group);
	}
	return mapping;
}

int mapping_add(Mapping *mapping, const char *list, Error *error)
{
	AUTO_FREE char *copy = string_copy(list);

	for (char *rest = copy, *item; (item = strtok_r(rest, ",", &rest));) {
		const char *left = text_strip(strsep(&item, "="));
		Label label;

		if (!item || !label_parse(left, &label))
			return fail(
				error, -EINVAL,
				"Cannot map \"%.64s\". Write g4=GROUP for the trace's group 4, or u17=GROUP for its user 17. For names, write g:atlas=GROUP or u:alice=GROUP.",
				left);

		Target *target = MAP_ENSURE(&mapping->targets, label.text, Target);
		if (target->is_listed)
			return fail(error, -EINVAL, "%s is mapped twice.", label.text);

		int r = policy_require(mapping->policy, text_strip(item), &target->group, error);
		if (r < 0)
			return r;
		target->is_listed = true;
	}
	return 0;
}

void mapping_free(Mapping *mapping)
{
	map_clear(&mapping->targets);
	free(mapping);
}

static int find_label(const Mapping *mapping, Label label, const Group **group, Error *error)
{
	const Target *found = map_find(&mapping->targets, label.text);

	if (found && !found->group)
		return fail(error, -ENOTUNIQ,
			    "Several groups' names end in %s. Choose one with --map %s=GROUP.",
			    label.text, label.text);
	*group = found ? found->group : policy_root(mapping->policy);
	return found != NULL;
}

int mapping_find(const Mapping *mapping, const Trace *trace, const TraceJob *job,
		 const Group **group, Error *error)
{
	int r = find_label(mapping, label_of(trace, 'u', job->user), group, error);

	return r != 0 ? r : find_label(mapping, label_of(trace, 'g', job->group), group, error);
}
