#include "condor/slot.h"

#include <errno.h>
#include <math.h>

#include "common/text.h"
#include "condor/classad.h"
#include "condor/tool.h"

#define ATTRIBUTES                                                                                 \
	"Name,JobId,JobStart,RemoteUser,UidDomain,Cpus,AccountingGroup,NiceUser,CgquotaMaxRuntime"

/* "-a" names the log file, which is the slot's name unless "-slot-name" is there too. */
const char *slot_name_in_arguments(char *const *argv)
{
	const char *name = NULL;

	for (size_t i = 1; argv[i] && argv[i + 1]; i++) {
		if (text_equal(argv[i], "-slot-name"))
			return argv[i + 1];
		if (text_equal(argv[i], "-a"))
			name = argv[i + 1];
		/* The value of -a2 comes from the job ad. */
		if (text_equal(argv[i], "-a") || text_equal(argv[i], "-a2") ||
		    text_equal(argv[i], "-local-name"))
			i++;
	}
	return name;
}

/* Anything but a positive number is no wish. */
static uint64_t read_wish(const json_t *ad)
{
	double usec = json_number_at(ad, "CgquotaMaxRuntime") * (double)USEC_PER_SEC;

	return usec >= 1 && usec <= (double)DURATION_MAX_USEC ? (uint64_t)usec : USEC_INFINITY;
}

int slot_parse(char *text, Slot *slot, Error *error)
{
	json_error_t syntax;

	/* A job's attributes may hold any bytes, and one that JSON rejects would requeue it for
	 * ever. */
	for (char *line = text; (line = strchr(line, '\n'));)
		*line = ' ';
	text_make_printable(text);

	AUTO_JSON json_t *ads = json_loads(text, JSON_DECODE_INT_AS_REAL, &syntax);
	if (!ads && text[strspn(text, WHITESPACE)])
		return fail(error, -EBADMSG, "condor_status printed bad JSON: %s", syntax.text);
	if (json_array_size(ads) != 1)
		return fail(error, -ENOENT, "the startd shows %zu such slots",
			    json_array_size(ads));

	const json_t *ad = json_array_get(ads, 0);
	*slot = (Slot){
		.name = json_text_at(ad, "Name"),
		.job_id = json_text_at(ad, "JobId"),
		.job_start = (uint64_t)fmax(json_number_at(ad, "JobStart"), 0),
		.remote_user = json_text_at(ad, "RemoteUser"),
		.uid_domain = json_text_at(ad, "UidDomain"),
		.cpus = (uint64_t)fmin(fmax(ceil(json_number_at(ad, "Cpus")), 1), JOB_CPUS_MAX),
		.accounting_group = json_text_at(ad, "AccountingGroup"),
		.nice = json_is_true(json_object_get(ad, "NiceUser")),
		.wish_usec = read_wish(ad),
	};
	if (!slot->name[0] || !slot->job_id[0] || !slot->remote_user[0] || slot->job_start == 0)
		return fail(error, -ENODATA, "the startd shows no job in the slot");

	slot->ads = TAKE(ads);
	return 0;
}

/* CONDOR_INHERIT starts with the parent's pid and its address. */
static char *startd_address(void)
{
	const char *inherited = getenv("CONDOR_INHERIT");
	const char *address = inherited ? strchr(inherited, '<') : NULL;

	return address ? allocated(strndup(address, strcspn(address, " "))) : NULL;
}

int slot_query(const char *short_name, Slot *slot, Error *error)
{
	AUTO_FREE char *address = startd_address();
	AUTO_FREE char *quoted = classad_quote(short_name);
	AUTO_FREE char *constraint = string_format("splitSlotName(Name)[0] == %s", quoted);
	AUTO_FREE char *output = NULL;

	if (!address)
		return fail(error, -EINVAL, "only condor_startd can start this program");

	const char *argv[] = {
		CONDOR_TOOL("status"), "-direct",  address, "-constraint", constraint,
		"-attributes",         ATTRIBUTES, "-json", NULL
	};
	int r = tool_run(argv, &output, error);
	return r < 0 ? r : slot_parse(output, slot, error);
}

void slot_clear(Slot *slot)
{
	json_decref(slot->ads);
	*slot = (Slot){ 0 };
}
