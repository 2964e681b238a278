#include "condor/lookup.h"

#include <stdio.h>
#include <sys/param.h>

#include "common/text.h"

/* A record serves as the hash table, and ignores letter case as group names do. The prefix keeps a
 * group named "parent" or "self" from being read as that keyword. */
static void write_key(FILE *out, const char *group)
{
	fprintf(out, "'g.%s' = ", text_equal(group, NO_GROUP) ? "" : group);
}

/* Defines Asked as the name, and Found as the entry of Table for the deepest group that the name
 * starts with. The name is padded at both ends, since split() drops an empty first or last part. */
static void write_search(FILE *out, const char *name, unsigned depth)
{
	size_t prefix = strlen(NICE_PREFIX);

	fprintf(out, "Asked = ifThenElse(isString(%s), %s, \"\"); ", name, name);
	fprintf(out,
		"Path = substr(Asked, substr(Asked, 0, %zu) == \"" NICE_PREFIX "\" ? %zu : 0); ",
		prefix, prefix);
	fputs("Parts = split(strcat(\"g.\", Path, \"user\"), \".\"); Found = ", out);
	for (; depth > 0; depth--) {
		fprintf(out, "ifThenElse(size(Parts) > %u, Table[join(\".\"", depth + 1);
		for (unsigned i = 0; i <= depth; i++)
			fprintf(out, ", Parts[%u]", i);
		fputs(")], undefined) ?: ", out);
	}
	fputs("Table[\"g.\"]; ", out);
}

/* Some characters would not survive in a string or a configuration file. A list with such a name is
 * written as open to all. The agent still checks the real list. */
static void write_users(FILE *out, const json_t *users)
{
	bool open = false;

	for (size_t i = 0; i < json_array_size(users); i++)
		open = open || strpbrk(json_string_value(json_array_get(users, i)), "\\\"(),?");

	fputs(open ? "\"*" : "\"", out);
	for (size_t i = 0; !open && i < json_array_size(users); i++)
		fprintf(out, "%s,", json_string_value(json_array_get(users, i)));
	fputs("\"; ", out);
}

char *lookup_membership(const json_t *rules, const JobTerms *job)
{
	json_t *lists = json_object_get(rules, "lists"), *groups = json_object_get(rules, "groups");
	const json_t *value;
	const char *name;
	unsigned depth = 0;
	TextStream text;

	if (json_object_size(lists) == 0)
		return string_copy("[ Allowed = true ]");

	FILE *out = text_stream_open(&text);
	fputs("[ ", out);
	json_object_foreach (lists, name, value) {
		fprintf(out, "'users.%s' = ", name);
		write_users(out, value);
	}
	fputs("Table = [ ", out);
	json_object_foreach (groups, name, value) {
		write_key(out, name);
		if (json_is_string(value))
			fprintf(out, "'users.%s'; ", json_string_value(value));
		else
			fputs("\"*\"; ", out);
		depth = MAX(depth, group_name_depth(name));
	}
	fputs("]; ", out);
	write_search(out, job->accounting_group, depth);
	fprintf(out,
		"Who = splitUserName(%s); "
		"Allowed = Found == \"*\" || stringListMember(strcat(Who[0], \"@\", toLower(Who[1])), Found, \",\")"
		" || (Who[1] == %s && stringListMember(Who[0], Found, \",\")) ]",
		job->user, job->local_domain);
	return text_stream_close(&text);
}

char *lookup_nice_name(const Policy *policy)
{
	unsigned depth = 0;
	TextStream text;

	FILE *out = text_stream_open(&text);
	fputs("[ Table = [ ", out);
	for (size_t i = 1; i < policy->group_count; i++) {
		write_key(out, policy->groups[i]->name);
		fprintf(out, "\"%s\"; ", policy->groups[i]->name);
		depth = MAX(depth, policy->groups[i]->depth);
	}
	fputs("]; ", out);
	write_search(out, "AccountingGroup", depth);
	fputs("Renamed = isString(Found) ? strcat(Found, \"." NICE_PREFIX "\", Owner) : Asked ]",
	      out);
	return text_stream_close(&text);
}
