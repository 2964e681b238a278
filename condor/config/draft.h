/* A policy as the importer has found it, and its text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/json.h"

typedef struct DraftGroup DraftGroup;
struct DraftGroup {
	char *name;
	DraftGroup *parent; /* NULL for the root */
	double quota_cores; /* NAN for none */
	double quota_part;  /* NAN for none; counts only without cores */
	bool accept_surplus;
	json_t *users; /* as the keys of an object */
	bool open;     /* to users whom `users` does not name */
};

typedef struct Draft {
	DraftGroup *groups; /* in tree order, with the root first */
	size_t group_count;
	double pool_cores;        /* 0 for none */
	double half_life_seconds; /* the same */
	bool has_members;
	json_t *notes; /* not owned */
} Draft;

void draft_clear(Draft *draft);

/* The group whose name is the first `length` bytes of `name`, or NULL. Never the root. */
DraftGroup *draft_find(const Draft *draft, const char *name, size_t length);

/* The group that HTCondor charges for the name, which may be the root. */
DraftGroup *draft_find_deepest(const Draft *draft, const char *name);

/* Notes something that is not carried over. */
void draft_note(Draft *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Notes something that is carried over, but that only the admin can confirm. */
void draft_ask(Draft *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The keys of an object, with `separator` between them. The caller frees the text. */
char *names_join(json_t *names, const char *separator);

static inline void names_add(json_t *names, const char *name)
{
	json_object_set_new_nocheck(names, name, json_true());
}

void draft_write(const Draft *draft, FILE *out);
