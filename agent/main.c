/* cgquotad: places jobs in the cgroup tree, enforces their limits and reports their usage. */
#include <malloc.h>
#include <signal.h>

#include "agent/agent.h"
#include "agent/spool/spool.h"
#include "os/options.h"
#include "os/service.h"
#include "protocol/site.h"

int main(int argc, char **argv)
{
	/* Static, since the worker threads outlive this function. */
	static Agent agent = { .policy_paths.files = POLICY_PATH, .spool_path = SPOOL_PATH };
	const Option options[] = {
		{ "policy", "FILE", "the policy (" POLICY_PATH ")",
		  .text = &agent.policy_paths.files },
		{ "spool", "FILE", "where records wait (" SPOOL_PATH ")",
		  .text = &agent.spool_path },
		SITE_OPTION(&agent.site_path),
		{ 0 },
	};
	Error error;

	options_parse(&(Usage){ "cgquotad",
				.summary = "Enforce the pool's group policy on this node.",
				.example = "systemctl enable --now cgquotad", .options = options },
		      argc, argv);
	service_choose_log();
	agent.policy_paths.copy = service_state_path(LAST_GOOD_FILE, agent.spool_path);
	/* With one arena, malloc_trim can give back all that the threads have freed. */
	mallopt(M_ARENA_MAX, 1);
	/* The anchor and the keeper are the only children, and pidfds tell of their ends. */
	signal(SIGCHLD, SIG_IGN);

	if (agent_start(&agent, &error) < 0)
		return service_fail(&error);

	int status = service_run(agent.loop);
	agent_stop(&agent);
	/* A thread may be inside NSS or libcurl, whose exit handlers must not run under it. */
	_exit(status);
}
