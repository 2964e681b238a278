#include "simulator/mapping.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"

typedef struct Label {
	char text[24];
} Label;

static Label label_format(int kind, int64_t number)
{
	Label label;

	snprintf(label.text, sizeof(label.text), "%c%" PRId64, kind, number);
	return label;
}

/* G04 and g4 are the same label. */
static bool label_parse(const char *text, Label *label)
{
	int kind = tolower((unsigned char)text[0]);
	uint64_t number;

	if ((kind != 'g' && kind != 'u') || !text_to_count(text + 1, 0, UINT32_MAX, &number))
		return false;
	*label = label_format(kind, (int64_t)number);
	return true;
}

static void add_names(Mapping *mapping)
{
	for (size_t i = 1; i < mapping->policy->group_count; i++) {
		const char *name = mapping->policy->groups[i]->name, *dot = strrchr(name, '.');
		Label label;

		if (!label_parse(dot ? dot + 1 : name, &label))
			continue;
		bool taken = json_object_get(mapping->labels, label.text);
		json_object_set_new(mapping->labels, label.text,
				    taken ? json_null() : json_integer((json_int_t)i));
	}
}

static int add_list(Mapping *mapping, const char *list, Error *error)
{
	AUTO_FREE char *copy = string_copy(list);
	AUTO_JSON json_t *listed = allocated(json_object());
	char *position = NULL;

	for (char *item = strtok_r(copy, ",", &position); item;
	     item = strtok_r(NULL, ",", &position)) {
		const char *left = text_strip(strsep(&item, "="));
		const Group *group;
		Label label;

		if (!item || !label_parse(left, &label))
			return fail(
				error, -EINVAL,
				"Cannot map \"%.64s\". Write g4=GROUP for the trace's group 4, or u17=GROUP for its user 17.",
				left);
		if (json_object_get(listed, label.text))
			return fail(error, -EINVAL, "%s is mapped twice.", label.text);

		int r = policy_require(mapping->policy, text_strip(item), &group, error);
		if (r < 0)
			return r;
		json_object_set_new(listed, label.text, json_integer((json_int_t)group->index));
	}
	json_object_update(mapping->labels, listed);
	return 0;
}

int mapping_new(const Policy *policy, const char *list, Mapping **mapping, Error *error)
{
	AUTO(mapping_free) Mapping *made = NEW(Mapping, 1);

	*made = (Mapping){ policy, allocated(json_object()) };
	add_names(made);

	int r = list ? add_list(made, list, error) : 0;
	if (r < 0)
		return r;
	*mapping = TAKE(made);
	return 0;
}

void mapping_free(Mapping *mapping)
{
	json_decref(mapping->labels);
	free(mapping);
}

static int find_label(const Mapping *mapping, Label label, const Group **group, Error *error)
{
	const json_t *index = json_object_get(mapping->labels, label.text);

	if (json_is_null(index))
		return fail(error, -ENOTUNIQ,
			    "Several groups' names end in %s. Choose one with --map %s=GROUP.",
			    label.text, label.text);
	*group = index ? mapping->policy->groups[json_integer_value(index)]
		       : policy_root(mapping->policy);
	return index != NULL;
}

int mapping_find(const Mapping *mapping, const TraceJob *job, const Group **group, Error *error)
{
	int r = find_label(mapping, label_format('u', job->user), group, error);

	return r != 0 ? r : find_label(mapping, label_format('g', job->group), group, error);
}
