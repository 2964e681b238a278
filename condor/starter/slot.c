#include "condor/starter/slot.h"

#include <errno.h>
#include <math.h>

#include "common/text.h"

/* Copies the text of a string literal, or "" for any other expression. In these ads a backslash
 * escapes only a quote. */
static char *text_of(const Ad *ad, const char *name)
{
	const char *literal = ad_find(ad, name);
	size_t length = literal ? strlen(literal) : 0, kept = 0;
	char *text = NEW(char, length + 1);

	if (length < 2 || literal[0] != '"' || literal[length - 1] != '"')
		return text;

	for (size_t i = 1; i < length - 1; i++)
		if (literal[i] != '\\' || literal[i + 1] != '"' || i + 2 == length)
			text[kept++] = literal[i];

	/* A job's attributes may hold any bytes. If D-Bus rejected them, the job would go back to
	 * the queue for ever. */
	text_make_printable(text);
	return text;
}

/* 0 for anything but a number. */
static double number_of(const Ad *ad, const char *name)
{
	const char *literal = ad_find(ad, name);
	char *end;
	double number = strtod(literal ? literal : "", &end);

	return *end == '\0' && isfinite(number) ? number : 0;
}

/* The job's CgquotaMaxRuntime. Anything but a positive number asks for no limit. */
static uint64_t requested_runtime_usec(const Ad *overlay)
{
	double usec = number_of(overlay, "CgquotaWish") * (double)USEC_PER_SEC;

	return usec >= 1 && usec <= (double)DURATION_MAX_USEC ? (uint64_t)usec : USEC_INFINITY;
}

/* Returns the name that the startd reports to the negotiator. That is the job's group with the
 * user's domain, or else the group that the slot was claimed for. */
static char *charged_group(const Handover *handover, const char *user)
{
	AUTO_FREE char *group = text_of(&handover->overlay, "AccountingGroup");

	return group[0] ? string_format("%s%s", group, strchrnul(user, '@'))
			: text_of(&handover->slot, "AccountingGroup");
}

int slot_read(const Handover *handover, Slot *slot, Error *error)
{
	const Ad *machine = &handover->slot, *overlay = &handover->overlay;

	*slot = (Slot){
		.name = text_of(machine, "Name"),
		.uid_domain = text_of(machine, "UidDomain"),
		.cpus = (uint64_t)fmin(fmax(ceil(number_of(machine, "Cpus")), 1), JOB_CPUS_MAX),
		.job_id = text_of(overlay, "CgquotaJob"),
		.user = text_of(overlay, "CgquotaUser"),
		.nice = number_of(overlay, "CgquotaNice") > 0,
		.max_runtime_usec = requested_runtime_usec(overlay),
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
	free(slot->name);
	free(slot->job_id);
	free(slot->user);
	free(slot->uid_domain);
	free(slot->accounting_group);
	*slot = (Slot){ 0 };
}
