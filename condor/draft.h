/* A policy as the importer has found it, and its text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/json.h"

typedef struct DraftGroup {
	char *name;
	double quota_cores; /* NAN for none */
	double quota_part;  /* NAN for none; counts only without cores */
	bool accept_surplus;
	json_t *users;
	bool open; /* the map gives it to users whom it does not name */
} DraftGroup;

typedef struct Draft {
	DraftGroup *groups; /* in tree order */
	size_t group_count;
	double pool_cores;        /* 0 for none */
	double half_life_seconds; /* the same */
	bool has_members;
	bool all_open; /* the map says more than was read, so any list might lack a member */
	json_t *notes; /* not owned */
} Draft;

void draft_clear(Draft *draft);

/* Notes something that is not carried over. */
void draft_note(Draft *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));

void draft_write(const Draft *draft, FILE *out);
