#include <errno.h>
#include <unistd.h>

#include "cli/commands.h"

/* A program of its own, since every `cgquota run` would otherwise load its libraries. */
#define DOCTOR LIBEXECDIR "/cgquota-doctor"

int doctor_main(Usage *usage, int argc, char **argv)
{
	bool json = false;
	Error error;

	usage->options = (const Option[]){ JSON_OPTION(&json), { 0 } };
	usage->example = "sudo cgquota doctor";
	options_parse(usage, argc, argv);

	execl(DOCTOR, DOCTOR, json ? "--json" : NULL, NULL);
	return conclude(fail_errno(&error, -errno, "Cannot run " DOCTOR), &error);
}
