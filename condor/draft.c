#include "condor/draft.h"

#include <math.h>
#include <string.h>

void draft_clear(Draft *draft)
{
	for (size_t i = 0; i < draft->group_count; i++) {
		free(draft->groups[i].name);
		json_decref(draft->groups[i].users);
	}
	free(draft->groups);
}

void draft_note(Draft *draft, const char *format, ...)
{
	va_list arguments;
	Error note;

	va_start(arguments, format);
	error_vformat(&note, format, arguments);
	va_end(arguments);
	json_array_append_new(draft->notes, json_string(note.text));
}

/* Without an exponent, which a policy does not take. */
static void write_quota(FILE *out, double amount, const char *unit)
{
	AUTO_FREE char *digits = string_format("%.13f", amount);
	int length = (int)strlen(digits);

	while (digits[length - 1] == '0')
		length--;
	fprintf(out, "Quota=%.*s%s\n", length - (digits[length - 1] == '.'), digits, unit);
}

static void write_members(const Draft *draft, const DraftGroup *group, FILE *out)
{
	size_t count = json_array_size(group->users);

	if (group->open || draft->all_open)
		fputs(count > 0 ? "Members=*\n#Members=" : "Members=*", out);
	else
		fputs(count > 0 ? "Members="
				: "# The map gives this group to nobody.\nMembers=root",
		      out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%s", i > 0 ? " " : "",
			json_string_value(json_array_get(group->users, i)));
	fputc('\n', out);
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
		write_members(draft, group, out);
}

void draft_write(const Draft *draft, FILE *out)
{
	double half_life_usec = draft->half_life_seconds * (double)USEC_PER_SEC;

	fputs("# Made by `cgquota import htcondor`. See what it comes to with: cgquota quota\n",
	      out);
	for (size_t i = 0; i < json_array_size(draft->notes); i++)
		fprintf(out, "# Not carried over: %s\n",
			json_string_value(json_array_get(draft->notes, i)));

	fputs("\n[Defaults]\n", out);
	if (draft->pool_cores >= 1)
		fprintf(out, "PoolCores=%.0f\n", draft->pool_cores);
	if (half_life_usec >= USEC_PER_MSEC)
		fprintf(out, "HalfLife=%s\n",
			duration_format(half_life_usec > (double)DURATION_MAX_USEC
						? USEC_INFINITY
						: (uint64_t)half_life_usec)
				.text);
	for (size_t i = 0; i < draft->group_count; i++)
		write_group(draft, &draft->groups[i], out);
}
