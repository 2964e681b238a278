/* admit command|slot PID: asks the agent to admit any process, as `cgquota run` never would. */
#include <stdio.h>
#include <sys/pidfd.h>

#include "common/bus.h"
#include "common/text.h"

int main(int argc, char **argv)
{
	uint64_t one = 1, pid;
	Error error;
	int r;

	if (argc != 3 || !text_to_count(argv[2], 1, INT32_MAX, &pid))
		return 2;

	int pidfd = pidfd_open((pid_t)pid, 0);
	if (text_equal(argv[1], "slot"))
		r = agent_ask("AdmitSlot", NULL, &error, "hsstsssttb", pidfd, "slot1@node1", "1.0",
			      one, "bob", "", "", one, USEC_INFINITY, false);
	else
		r = agent_ask("AdmitCommand", NULL, &error, "hssttb", pidfd, "", "", one,
			      USEC_INFINITY, false);
	if (r < 0)
		puts(error.text);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
