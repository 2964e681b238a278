/* Maps the users and groups of a trace to the groups of a policy.
 *
 * Each user and group of the trace has a label: g4 for group 4, u17 for user 17, and g:atlas or
 * u:alice for names. By default a label maps to the group whose name ends in it, but the name of a
 * user has no default. The list from --map overrides the defaults. */
#pragma once

#include "common/map.h"
#include "policy/policy.h"
#include "simulator/trace.h"

typedef struct Label {
	char text[GROUP_NAME_MAX + 8];
} Label;

/* `kind` is 'g' or 'u'. The labels for "unknown" are g-1 and u-1. */
Label label_of(const Trace *trace, char kind, int64_t id);

typedef struct Mapping {
	const Policy *policy;
	Map targets; /* by label */
} Mapping;

/* Starts with the defaults. The policy must outlive the mapping. */
Mapping *mapping_new(const Policy *policy);
void mapping_free(Mapping *mapping);
DEFINE_AUTO(Mapping, mapping_free);

/* `list` is like "g4=Atlas,u17=Atlas.Prod". */
int mapping_add(Mapping *mapping, const char *list, Error *error);

/* Returns 1 with the group for the job's user, or else for the job's group. If neither is mapped,
 * returns 0 with the root. */
int mapping_find(const Mapping *mapping, const Trace *trace, const TraceJob *job,
		 const Group **group, Error *error);
