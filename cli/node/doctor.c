/* cgquota doctor: runs the program cgquota-doctor, whose source is in doctor/. */
#include <errno.h>
#include <unistd.h>

#include "cli/node/commands.h"
#include "display/json.h"

/* It is a separate program, so that `cgquota run` does not have to load its libraries. */
#define DOCTOR LIBEXECDIR "/cgquota-doctor"

int doctor_main(Usage *usage, int argc, char **argv, Error *error)
{
	bool json = false;

	usage->options = (const Option[]){ JSON_OPTION(&json), { 0 } };
	usage->example = "sudo cgquota doctor";
	options_parse(usage, argc, argv);

	execl(DOCTOR, DOCTOR, json ? "--json" : NULL, NULL);
	return fail_errno(error, -errno, "Cannot run " DOCTOR);
}
