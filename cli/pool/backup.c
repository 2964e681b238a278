/* cgquota backup: runs cgquota-central --backup. */
#include <errno.h>
#include <unistd.h>

#include "cli/pool/commands.h"
#include "protocol/site.h"

/* Central's program makes the copy, so that `cgquota run` does not have to load SQLite. */
#define CENTRAL "cgquota-central"

int backup_main(Usage *usage, int argc, char **argv, Error *error)
{
	const char *site_path = NULL;

	usage->options = (const Option[]){ SITE_OPTION(&site_path), { 0 } };
	usage->operands = "FILE";
	usage->operand_count = 1;
	usage->example = "sudo cgquota backup /var/backups/cgquota.db";
	const char *file = options_parse(usage, argc, argv)[0];
	const char *site_option = site_path ? "--config" : NULL;

	execl(SBINDIR "/" CENTRAL, CENTRAL, "--backup", file, site_option, site_path, NULL);
	execlp(CENTRAL, CENTRAL, "--backup", file, site_option, site_path, NULL);
	return fail_errno(error, -errno,
			  "A backup can be made only on central's machine. Cannot run " CENTRAL);
}
