/* cgquota: finds the command that the first argument names, and runs it. */
#include <errno.h>
#include <malloc.h>

#include "cli/node/commands.h"
#include "cli/policy/commands.h"
#include "cli/pool/commands.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"

/* `usage` comes with the command's name and summary, and the command adds the rest. A command that
 * fails returns a negative errno. It leaves `error` empty if its output has already said why. */
typedef int CommandMain(Usage *usage, int argc, char **argv, Error *error);

/* A list of commands ends with a zeroed one. */
typedef struct Command {
	const char *heading; /* if this command starts a new part of the help */
	const char *name;
	CommandMain *main;
	const char *summary;
} Command;

static const Command *find_command(const Command *list, const char *name)
{
	while (list->name && !text_equal(list->name, name))
		list++;
	return list->name ? list : NULL;
}

static int run_command(const char *parent, const Command *command, int argc, char **argv,
		       Error *error)
{
	AUTO_FREE char *program = string_format("%s %s", parent, command->name);

	return command->main(&(Usage){ program, .summary = command->summary }, argc, argv, error);
}

static int export_main(Usage *usage, int argc, char **argv, Error *error)
{
	static const Command targets[] = {
		{ NULL, "htcondor", export_htcondor_main,
		  "Print the policy as configuration for HTCondor's negotiator and schedd." },
		{ NULL, "apel", export_apel_main,
		  "Print finished jobs as APEL accounting records." },
		{ 0 },
	};
	const Command *target = argc > 1 ? find_command(targets, argv[1]) : NULL;

	if (target)
		return run_command(usage->program, target, argc - 1, argv + 1, error);

	usage->operands = "htcondor|apel [OPTION...]";
	usage->operand_count = -1;
	usage->example = "cgquota export htcondor --only negotiator\n"
			 "cgquota export apel --help";
	usage_fail(usage, "cannot export to \"%s\". Give htcondor or apel.",
		   options_parse(usage, argc, argv)[0]);
}

static const Command commands[] = {
	{ "Commands for the policy", "check", check_main,
	  "Validate the policy, and warn about likely mistakes." },
	{ NULL, "quota", quota_main, "Show each group's share of the pool." },
	{ NULL, "explain", explain_main, "Show the group and limits that a job would get." },
	{ NULL, "simulate", simulate_main,
	  "Replay past jobs with cgquota, and with HTCondor alone." },
	{ NULL, "import", import_main, "Make a policy from HTCondor's configuration." },
	{ NULL, "export", export_main, "Print configuration for HTCondor, or APEL records." },
	{ "Commands for this node", "run", run_main, "Run a command as a job." },
	{ NULL, "jobs", jobs_main, "List the jobs on this node." },
	{ NULL, "top", top_main, "Watch the CPU use of groups and jobs." },
	{ NULL, "time-left", time_left_main, "Inside a job, show how long it may still run." },
	{ NULL, "status", status_main, "Show the node's health and its groups." },
	{ NULL, "doctor", doctor_main, "Check this machine's setup, and say how to fix it." },
	{ NULL, "strays", strays_main, "Show the CPU time that users used outside any job." },
	{ "Commands for this node that need root", "reload", reload_main,
	  "Make the agent load the policy again." },
	{ NULL, "flush", flush_main, "Send usage to central now, and wait for the answer." },
	{ NULL, "extend", extend_main, "Give a job more time." },
	{ NULL, "kill", kill_main, "Stop a job. An HTCondor job is then held." },
	{ NULL, "pause", pause_main, "Turn off limits and shares. Usage is still measured." },
	{ NULL, "resume", resume_main, "Turn limits and shares on again after a pause." },
	{ "Commands for the pool", "usage", usage_main,
	  "Show the usage of groups, users, nodes or jobs." },
	{ NULL, "prio", prio_main, "Show or change the priorities of groups and users." },
	{ NULL, "nodes", nodes_main, "List the nodes that report, and their health." },
	{ NULL, "backup", backup_main, "Copy central's SQLite database while central runs." },
	{ 0 },
};

static void print_help(FILE *stream)
{
	fputs("Usage: cgquota COMMAND [OPTION...]\n\n"
	      "Manage the time limits, CPU shares and accounting of an HTCondor pool.\n",
	      stream);
	for (const Command *command = commands; command->name; command++) {
		if (command->heading)
			fprintf(stream, "\n%s:\n", command->heading);
		fprintf(stream, "  %-9s %s\n", command->name, command->summary);
	}
	fputs("\nTo see a command's options, run: cgquota COMMAND --help\n"
	      "To read the manual, run: man cgquota\n",
	      stream);
	print_examples(stream, "cgquota check && cgquota reload\n"
			       "cgquota explain --user alice --group LongJobs\n"
			       "cgquota usage --by user --since 30d");
}

__attribute__((noreturn)) static void fail_unknown_command(const char *name)
{
	Suggestion suggestion = { .typed = name };

	for (const Command *command = commands; command->name; command++)
		suggestion_offer(&suggestion, command->name);
	AUTO_FREE char *hint = suggestion_sentence(&suggestion);
	usage_fail(&(Usage){ .program = "cgquota" }, "unknown command \"%s\".%s", name, hint);
}

int main(int argc, char **argv)
{
	Error error = { "" };
	int r = 0;

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}

	/* A large view takes a million small allocations. They are a third faster this way. */
	mallopt(M_MXFAST, 0);

	const char *name = argv[1];
	const Command *command = find_command(commands, name);
	if (command)
		r = run_command("cgquota", command, argc - 1, argv + 1, &error);
	else if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help"))
		print_help(stdout);
	else if (text_equal(name, "--version"))
		puts("cgquota " VERSION);
	else
		fail_unknown_command(name);

	bool is_written = fflush(stdout) == 0 && !ferror(stdout);
	if (!is_written)
		log_errno(-errno, "Cannot write the output");
	if (r < 0 && error.text[0])
		log_error("%s", error.text);
	return r >= 0 && is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
