/* Parses user names and lists of users, as in Members= and RunUsers=, and tests membership. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"
#include "protocol/record.h"

/* Returns 1, 0, or -EAGAIN if it cannot tell. The programs pass account_in_group. */
typedef int (*UnixGroupLookup)(const char *user, const char *group, Error *error);

typedef struct Owner {
	char name[NAME_SIZE];
	char domain[NAME_SIZE]; /* empty if nobody stated one */
	bool local;             /* the name means the same user as on this machine */
} Owner;

/* Splits "alice" or "alice@domain". The owner is local without a domain or in `local_domain`. */
int owner_parse(const char *text, const char *local_domain, Owner *owner, Error *error);

/* The name on the bill: "alice" for a local owner, else "alice@domain". */
void owner_format(const Owner *owner, char name[NAME_SIZE]);

typedef struct Members {
	bool everyone;
	char **users; /* "alice" and "alice@domain", sorted, domains in lower case */
	size_t user_count;
	char **unix_groups;
	size_t unix_group_count;
	char *storage;
} Members;

int members_parse(const char *text, Members **members, Error *error);
void members_free(Members *members);
DEFINE_AUTO(Members, members_free);

/* True if the name, written in a list, would mean exactly one user. */
bool member_is_plain_user(const char *name);

size_t members_count(const Members *members);

/* 1, 0 or -EAGAIN. Without a `lookup`, nobody is in any Unix group. */
int members_include(const Members *members, const Owner *owner, UnixGroupLookup lookup,
		    Error *error);
