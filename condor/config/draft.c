#include "condor/config/draft.h"

#include <math.h>

#include "common/text.h"
#include "policy/policy.h"

void draft_clear(Draft *draft)
{
	for (size_t i = 0; i < draft->group_count; i++) {
		free(draft->groups[i].name);
		map_clear(&draft->groups[i].users);
		map_clear(&draft->groups[i].users_without_account);
	}
	free(draft->groups);
}

static int compare_name_with_group(const void *name, const void *group)
{
	return group_name_compare(name, ((const DraftGroup *)group)->name);
}

DraftGroup *draft_find(const Draft *draft, const char *name, size_t length)
{
	AUTO_FREE char *key = allocated(strndup(name, length));

	return bsearch(key, draft->groups + 1, draft->group_count - 1, sizeof(DraftGroup),
		       compare_name_with_group);
}

DraftGroup *draft_find_deepest(const Draft *draft, const char *name)
{
	DraftGroup *group = NULL;

	for (const char *end = name + strlen(name); end && !group;
	     end = memrchr(name, '.', (size_t)(end - name)))
		group = draft_find(draft, name, (size_t)(end - name));
	return group ? group : draft->groups;
}

/* A note becomes a comment, so it must stay on one line whatever the site's files hold. */
__attribute__((format(printf, 3, 0))) static void add_note(Draft *draft, const char *kind,
							   const char *format, va_list arguments)
{
	AUTO_FREE char *text = NULL;

	if (vasprintf(&text, format, arguments) < 0)
		abort();
	text_make_printable(text);
	json_array_append_new(draft->notes, json_sprintf("%s: %s", kind, text));
}

void draft_not_carried(Draft *draft, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_note(draft, "Not carried over", format, arguments);
	va_end(arguments);
}

void draft_please_check(Draft *draft, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_note(draft, "Please check", format, arguments);
	va_end(arguments);
}

char *names_join(const Map *names, const char *separator)
{
	TextStream text;
	FILE *out = text_stream_open(&text);

	MAP_FOREACH (names, void, name)
		fprintf(out, "%s%s", name == map_first(names) ? "" : separator, map_key_of(name));
	return text_stream_close(&text);
}

/* Avoids an exponent, which a policy does not allow. */
static void write_quota(FILE *out, double amount, const char *unit)
{
	AUTO_FREE char *digits = string_format("%.13f", amount);
	int length = (int)strlen(digits);

	while (digits[length - 1] == '0')
		length--;
	fprintf(out, "Quota=%.*s%s\n", length - (digits[length - 1] == '.'), digits, unit);
}

static void write_members(const DraftGroup *group, FILE *out)
{
	AUTO_FREE char *users = names_join(&group->users, " ");

	if (group->open)
		fputs("Members=*\n", out);
	if (users[0])
		fprintf(out, "%sMembers=%s\n", group->open ? "#" : "", users);
	else if (!group->open)
		fprintf(out, "# %s\nMembers=root\n",
			group->parent ? "The map gives this group to nobody."
				      : "The schedd takes no job outside a group.");
}

static void write_group(const Draft *draft, const DraftGroup *group, FILE *out)
{
	fprintf(out, "\n[Group %s]\n", group->name);
	if (!isnan(group->quota_cores))
		write_quota(out, group->quota_cores, " cores");
	else if (!isnan(group->quota_part))
		write_quota(out, 100 * group->quota_part, "%");
	if (!group->accept_surplus)
		fputs("AcceptSurplus=no\n", out);
	if (draft->has_members)
		write_members(group, out);
}

void draft_write(const Draft *draft, FILE *out)
{
	double half_life_usec = draft->half_life_seconds * (double)USEC_PER_SEC;

	fputs("# Made by `cgquota import htcondor`. To see each group's share, run: cgquota quota\n",
	      out);
	for (size_t i = 0; i < json_array_size(draft->notes); i++)
		fprintf(out, "# %s\n", json_string_value(json_array_get(draft->notes, i)));

	fputs("\n[Defaults]\n", out);
	if (draft->pool_cores >= 1)
		fprintf(out, "PoolCores=%.0f\n", draft->pool_cores);
	if (half_life_usec >= USEC_PER_MSEC)
		fprintf(out, "HalfLife=%s\n",
			duration_format(half_life_usec > (double)DURATION_MAX_USEC
						? USEC_INFINITY
						: (uint64_t)half_life_usec)
				.text);
	if (!draft->groups[0].open)
		write_members(draft->groups, out);
	for (size_t i = 1; i < draft->group_count; i++)
		write_group(draft, &draft->groups[i], out);
}
