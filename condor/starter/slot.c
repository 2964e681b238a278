#include "condor/starter/slot.h"

#include <errno.h>
#include <math.h>

#include "common/text.h"

/* The text of a string literal, or "" for any other expression. In these ads a backslash escapes
 * only a quote. */
static const char *take_text(const Ad *ad, const char *name)
{
	char *literal = ad_find(ad, name);
	size_t length = literal ? strlen(literal) : 0, kept = 0;

	if (length < 2 || literal[0] != '"' || literal[length - 1] != '"')
		return "";

	literal[length - 1] = '\0';
	for (const char *next = literal + 1; *next; next++)
		if (next[0] != '\\' || next[1] != '"')
			literal[kept++] = *next;
	literal[kept] = '\0';

	/* A job's attributes may hold any bytes, and one that D-Bus rejects would requeue it for
	 * ever. */
	text_make_printable(literal);
	return literal;
}

/* 0 for anything but a number. */
static double number_of(const Ad *ad, const char *name)
{
	const char *literal = ad_find(ad, name);
	char *end;
	double number = strtod(literal ? literal : "", &end);

	return *end == '\0' && isfinite(number) ? number : 0;
}

/* Anything but a positive number is no wish. */
static uint64_t read_wish(const Ad *overlay)
{
	double usec = number_of(overlay, "CgquotaWish") * (double)USEC_PER_SEC;

	return usec >= 1 && usec <= (double)DURATION_MAX_USEC ? (uint64_t)usec : USEC_INFINITY;
}

/* What the startd tells the negotiator: the job's group with the user's domain, or else the group
 * that the slot was claimed for. */
static char *charged_group(const Handover *handover, const char *user)
{
	const char *group = take_text(&handover->overlay, "AccountingGroup");

	return group[0] ? string_format("%s%s", group, strchrnul(user, '@'))
			: string_copy(take_text(&handover->slot, "AccountingGroup"));
}

int slot_read(const Handover *handover, Slot *slot, Error *error)
{
	const Ad *machine = &handover->slot, *overlay = &handover->overlay;

	*slot = (Slot){
		.name = take_text(machine, "Name"),
		.uid_domain = take_text(machine, "UidDomain"),
		.cpus = (uint64_t)fmin(fmax(ceil(number_of(machine, "Cpus")), 1), JOB_CPUS_MAX),
		.job_id = take_text(overlay, "CgquotaJob"),
		.user = take_text(overlay, "CgquotaUser"),
		.nice = number_of(overlay, "CgquotaNice") > 0,
		.wish_usec = read_wish(overlay),
	};
	if (!slot->name[0])
		return fail(error, -ENODATA, "the slot's ad has no name");
	if (!slot->job_id[0] || !slot->user[0])
		return fail(
			error, -ENODATA,
			"the startd did not describe the job in %s. Was it started before this release's 99-cgquota.conf? Run: " RESTART_STARTD,
			slot->name);

	slot->accounting_group = charged_group(handover, slot->user);
	return 0;
}

void slot_clear(Slot *slot)
{
	free(TAKE(slot->accounting_group));
}
