/* cgquota: the command-line tool. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>

#include "cli/commands.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "policy/loader/load.h"
#include "policy/quota.h"

static const struct {
	const char *heading; /* starts a new part of the help */
	const char *name;
	CommandMain *main;
	const char *summary;
} commands[] = {
	{ "The policy", "check", check_main, "Validate the policy, and warn of likely mistakes." },
	{ NULL, "quota", quota_main, "Show each group's part of the pool." },
	{ NULL, "explain", explain_main, "Show what a job would get, and which lines say so." },
	{ NULL, "simulate", simulate_main,
	  "Replay a workload trace, beside HTCondor's flat order." },
	{ NULL, "import", import_main, "Print a policy made from HTCondor's configuration." },
	{ NULL, "export", export_main, "Print HTCondor's configuration, or APEL records." },
	{ "This node", "run", run_main, "Run a command as a job." },
	{ NULL, "jobs", jobs_main, "List the jobs." },
	{ NULL, "top", top_main, "Watch what groups and jobs use, against their shares." },
	{ NULL, "time-left", time_left_main, "Inside a job: show how long it may still run." },
	{ NULL, "status", status_main, "Show the agent's health and the group tree." },
	{ NULL, "doctor", doctor_main, "Check this machine's set-up, and say how to mend it." },
	{ NULL, "strays", strays_main, "Show the CPU time that people used outside any job." },
	{ "This node, for root", "reload", reload_main, "Load the policy again." },
	{ NULL, "flush", flush_main, "Report to central now, and wait for it." },
	{ NULL, "extend", extend_main, "Give a job more time." },
	{ NULL, "kill", kill_main, "Stop a job. HTCondor holds it." },
	{ NULL, "pause", pause_main, "Lift all enforcement. Usage is still measured." },
	{ NULL, "resume", resume_main, "Enforce again." },
	{ "The pool", "usage", usage_main, "Show the totals that central has." },
	{ NULL, "prio", prio_main, "Show who goes first and why, or change it." },
	{ NULL, "nodes", nodes_main, "Show which nodes report, and with what policy." },
	{ NULL, "backup", backup_main, "Copy central's SQLite database while it runs." },
};

int conclude(int result, const Error *error)
{
	if (result >= 0)
		return EXIT_SUCCESS;
	fflush(stdout);
	log_error("%s", error->text);
	return EXIT_FAILURE;
}

double parse_pool_size(const Usage *usage, const char *text)
{
	Setting size = { 0 };
	Error error;

	if (text && keys[KEY_POOL_CORES].parse(text, &size, &error) < 0)
		usage_fail(usage, "--cores: %s", error.text);
	return size.number;
}

int load_pool(const Usage *usage, const char *path, const char *cores, Policy **policy,
	      double *pool_cores, Error *error)
{
	*pool_cores = parse_pool_size(usage, cores);
	int r = policy_load(path, policy, error);
	if (r < 0)
		return r;

	if (cores)
		quota_compute_shares(*policy, *pool_cores);
	else
		*pool_cores = group_setting(policy_root(*policy), KEY_POOL_CORES)->number;
	return 0;
}

static void print_help(FILE *stream)
{
	fputs("Usage: cgquota COMMAND [OPTION...]\n", stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (commands[i].heading)
			fprintf(stream, "\n%s:\n", commands[i].heading);
		fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
	}
	fputs("\nEach command takes --help and --version. The manual is: man cgquota\n", stream);
	print_examples(stream, "cgquota check && cgquota reload\n"
			       "cgquota explain --user alice --group LongJobs\n"
			       "cgquota usage --by user --since 30d");
}

static int dispatch(int argc, char **argv)
{
	Suggestion suggestion = { .typed = argv[0] };

	if (text_equal(argv[0], "--help") || text_equal(argv[0], "-h") ||
	    text_equal(argv[0], "help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (text_equal(argv[0], "--version")) {
		puts("cgquota " VERSION);
		return EXIT_SUCCESS;
	}

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (text_equal(argv[0], commands[i].name)) {
			AUTO_FREE char *program = string_format("cgquota %s", argv[0]);
			return commands[i].main(&(Usage){ program, .summary = commands[i].summary },
						argc, argv);
		}
	}

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		suggestion_offer(&suggestion, commands[i].name);
	AUTO_FREE char *hint = suggestion_sentence(&suggestion);
	usage_fail(&(Usage){ .program = "cgquota" }, "unknown command \"%s\".%s", argv[0], hint);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}

	/* A large view is a million small pieces, and malloc is a third quicker without fast bins.
	 */
	mallopt(M_MXFAST, 0);

	int status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		log_errno(-errno, "Cannot write the output");
		return EXIT_FAILURE;
	}
	return status;
}
