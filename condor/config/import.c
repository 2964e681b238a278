#include "condor/config/import.h"

#include <errno.h>
#include <math.h>

#include "common/text.h"
#include "condor/config/import_members.h"
#include "condor/config/import_quotas.h"
#include "condor/config/import_unsupported.h"
#include "condor/knobs.h"
#include "policy/policy.h"

static int compare_names(const void *a, const void *b)
{
	return group_name_compare(*(char *const *)a, *(char *const *)b);
}

static void append_group(Draft *draft, const char *name, DraftGroup *parent)
{
	draft->groups[draft->group_count++] = (DraftGroup){
		.name = string_copy(name),
		.parent = parent,
		.quota_cores = NAN,
		.quota_part = NAN,
		.accept_surplus = true,
		.open = true,
	};
}

static void add_group(Draft *draft, const char *name)
{
	const char *dot = strrchr(name, '.'), *fault = group_name_fault(name);
	DraftGroup *parent = dot ? draft_find(draft, name, (size_t)(dot - name)) : draft->groups;

	if (draft_find(draft, name, strlen(name)) || (dot && strcasecmp(dot + 1, NICE_NAME) == 0))
		return;
	if (fault)
		draft_not_carried(draft, "group %s, as %s. Its jobs count as those of %s.", name,
				  fault, draft_find_deepest(draft, name)->name);
	else if (!parent)
		draft_not_carried(
			draft,
			"group %s, whose parent is not in GROUP_NAMES. HTCondor ignores it too.",
			name);
	else
		append_group(draft, name, parent);
}

static int read_groups(Draft *draft, Error *error)
{
	AUTO_FREE char **names = NULL;
	char *position = NULL;
	size_t count = 0;

	AUTO_KNOBS Map texts = KNOBS("GROUP_NAMES");
	int r = knobs_read("NEGOTIATOR", &texts, error);
	if (r < 0)
		return r;

	AUTO_FREE char *list = string_copy(knob_text(&texts, "GROUP_NAMES"));
	for (char *name = strtok_r(list, WHITESPACE ",", &position); name;
	     name = strtok_r(NULL, WHITESPACE ",", &position))
		APPEND(names, count, name);
	if (count > 0)
		qsort(names, count, sizeof(char *), compare_names);

	draft->groups = NEW(DraftGroup, count + 1);
	append_group(draft, NO_GROUP, NULL);
	for (size_t i = 0; i < count; i++)
		add_group(draft, names[i]);

	if (draft->group_count - 1 > GROUPS_MAX)
		return fail(error, -E2BIG, "GROUP_NAMES is over the limit of %d groups.",
			    GROUPS_MAX);
	return 0;
}

int import_policy(const ImportOptions *options, FILE *out, json_t *notes, Error *error)
{
	__attribute__((cleanup(draft_clear)))
	Draft draft = { .pool_cores = options->pool_cores, .notes = notes };

	int r = read_groups(&draft, error);
	if (r >= 0)
		r = import_quotas(&draft, error);
	if (r >= 0)
		r = import_members(&draft, options->map_files, options->map_file_count, error);
	if (r >= 0)
		r = import_note_unsupported(&draft, error);
	if (r >= 0)
		draft_write(&draft, out);
	return r;
}
