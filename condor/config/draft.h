/* Holds the policy that the importer is building, and writes it as text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/json.h"
#include "common/map.h"

typedef struct DraftGroup DraftGroup;
struct DraftGroup {
	char *name;
	DraftGroup *parent; /* NULL for the root */
	double quota_cores; /* NAN for none */
	double quota_part;  /* NAN for none; counts only without cores */
	bool accept_surplus;
	Map users;                 /* a set of names */
	Map users_without_account; /* those of them who have no account on this machine */
	bool open;                 /* anyone may use the group, not only `users` */
};

typedef struct Draft {
	DraftGroup *groups; /* in tree order, with the root first */
	size_t group_count;
	double pool_cores;        /* 0 for none */
	double half_life_seconds; /* 0 for none */
	bool has_members;
	json_t *notes; /* an array of texts for the admin; not owned */
} Draft;

void draft_clear(Draft *draft);

/* The group whose name is the first `length` bytes of `name`, or NULL. Never the root. */
DraftGroup *draft_find(const Draft *draft, const char *name, size_t length);

/* The group that HTCondor charges for the name, which may be the root. */
DraftGroup *draft_find_deepest(const Draft *draft, const char *name);

/* Adds a note that starts with "Not carried over". */
void draft_not_carried(Draft *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a note that starts with "Please check", about something that only the admin can confirm. */
void draft_please_check(Draft *draft, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The keys of the map, with `separator` between them. The caller frees the text. */
char *names_join(const Map *names, const char *separator);

void draft_write(const Draft *draft, FILE *out);
