/* From a trace's users and groups to a policy's groups. The trace's group 4 has the label g4, and
 * its user 17 has u17. Names have labels such as g:atlas and u:alice. A label stands for the group
 * whose name ends in it, unless a list says otherwise. A user's name counts only in the list. */
#pragma once

#include "policy/policy.h"
#include "simulator/trace.h"

typedef struct Label {
	char text[GROUP_NAME_MAX + 8];
} Label;

/* `kind` is 'g' or 'u'. The labels for "unknown" are g-1 and u-1. */
Label label_of(const Trace *trace, char kind, int64_t id);

typedef struct Mapping {
	const Policy *policy;
	json_t *labels; /* to a Group.index, or to null if several groups end in the label */
} Mapping;

/* `list` is NULL or as in "g4=Atlas,u17=Atlas.Prod". The policy must outlive the mapping. */
int mapping_new(const Policy *policy, const char *list, Mapping **mapping, Error *error);

void mapping_free(Mapping *mapping);
DEFINE_AUTO(Mapping, mapping_free);

/* 1 with the group for the job's user, or else for its group. 0 with the root if neither has one.
 */
int mapping_find(const Mapping *mapping, const Trace *trace, const TraceJob *job,
		 const Group **group, Error *error);
