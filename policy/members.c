#include "policy/members.h"

#include <ctype.h>
#include <errno.h>

#include "common/text.h"

#define SEPARATORS WHITESPACE ","

static void lower_domain(char *name)
{
	for (char *c = strrchr(name, '@'); c && *c; c++)
		*c = (char)tolower((unsigned char)*c);
}

int owner_parse(const char *text, const char *local_domain, Owner *owner, Error *error)
{
	/* A name without a domain is in the local domain, so it also matches "name@domain". */
	AUTO_FREE char *full = strchr(text, '@') || !local_domain[0]
				       ? string_copy(text)
				       : string_format("%s@%s", text, local_domain);
	if (strlen(full) >= NAME_SIZE)
		return fail(error, -EINVAL, "The user name \"%.32s...\" is too long.", full);

	*owner = (Owner){ .local = true };
	TEXT_COPY(owner->name, full);
	lower_domain(owner->name);

	char *at = strrchr(owner->name, '@');
	if (at) {
		TEXT_COPY(owner->domain, at + 1);
		owner->local = local_domain[0] && strcasecmp(owner->domain, local_domain) == 0;
		*at = '\0';
	}
	if (owner->name[0] == '\0' || (at && owner->domain[0] == '\0'))
		return fail(error, -EINVAL, "\"%s\" is not a user name.", text);
	return 0;
}

void owner_format(const Owner *owner, char name[NAME_SIZE])
{
	AUTO_FREE char *full = string_format("%s@%s", owner->name, owner->domain);

	text_copy(name, NAME_SIZE, owner->local ? owner->name : full);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Refuses a name that would silently match nobody. */
static bool is_member_name(const char *name)
{
	size_t length = strlen(name);

	for (const char *c = name; *c; c++)
		if (!isascii(*c) || !isgraph(*c) || strchr("*?\"'=[]#:;", *c))
			return false;
	return length < NAME_SIZE && !strchr("@\\", name[length - 1]);
}

bool member_is_plain_user(const char *name)
{
	return name[0] != '\0' && name[0] != '@' && !strpbrk(name, SEPARATORS) &&
	       is_member_name(name);
}

int members_parse(const char *text, Members **members, Error *error)
{
	AUTO(members_free) Members *list = NEW(Members, 1);
	char *position = NULL;

	list->storage = string_copy(text);
	for (char *name = strtok_r(list->storage, SEPARATORS, &position); name;
	     name = strtok_r(NULL, SEPARATORS, &position)) {
		if (text_equal(name, "*")) {
			list->everyone = true;
		} else if (!is_member_name(name)) {
			return fail(error, -EINVAL,
				    "\"%.64s\" is not a user, user@domain, @unixgroup or *.", name);
		} else if (name[0] == '@') {
			APPEND(list->unix_groups, list->unix_group_count, name + 1);
		} else {
			lower_domain(name);
			APPEND(list->users, list->user_count, name);
		}
	}
	if (members_count(list) == 0)
		return fail(error, -EINVAL, "the list names nobody.");

	if (list->users)
		qsort(list->users, list->user_count, sizeof(char *), compare_names);
	*members = TAKE(list);
	return 0;
}

void members_free(Members *members)
{
	if (!members)
		return;
	free(members->users);
	free(members->unix_groups);
	free(members->storage);
	free(members);
}

size_t members_count(const Members *members)
{
	return members ? members->user_count + members->unix_group_count + members->everyone : 0;
}

static bool lists_user(const Members *members, const char *name)
{
	return members->users &&
	       bsearch(&name, members->users, members->user_count, sizeof(char *), compare_names);
}

int members_include(const Members *members, const Owner *owner, UnixGroupLookup lookup,
		    Error *error)
{
	AUTO_FREE char *full = string_format("%s@%s", owner->name, owner->domain);
	int result = 0;

	if (members->everyone || lists_user(members, full))
		return 1;
	if (!owner->local)
		return 0;
	/* The local user "alice@there@here" must not match the listed "alice@there". */
	if (!strchr(owner->name, '@') && lists_user(members, owner->name))
		return 1;

	for (size_t i = 0; lookup && i < members->unix_group_count; i++) {
		int r = lookup(owner->name, members->unix_groups[i], error);
		if (r > 0)
			return 1;
		if (r < 0)
			result = r;
	}
	return result;
}
