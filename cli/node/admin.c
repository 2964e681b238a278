/* Root's actions on this node: each is one call to the agent. */
#include "cli/commands.h"
#include "common/text.h"
#include "protocol/bus.h"

int reload_main(Usage *usage, int argc, char **argv)
{
	Error error;

	usage->example = "cgquota check && cgquota reload";
	options_parse(usage, argc, argv);
	return conclude(agent_ask("Reload", NULL, &error, ""), &error);
}

int flush_main(Usage *usage, int argc, char **argv)
{
	bool write_off = false;
	Error error;

	usage->options = (const Option[]){
		{ "write-off", NULL, "then give up on the records that central refuses",
		  .flag = &write_off },
		{ 0 },
	};
	usage->example = "cgquota flush && cgquota usage";
	options_parse(usage, argc, argv);
	return conclude(agent_ask(write_off ? "WriteOff" : "Flush", NULL, &error, ""), &error);
}

static int set_paused(bool paused, const Usage *usage, int argc, char **argv)
{
	Error error;

	options_parse(usage, argc, argv);
	return conclude(agent_ask("SetPaused", NULL, &error, "b", (int)paused), &error);
}

int pause_main(Usage *usage, int argc, char **argv)
{
	usage->example = "cgquota pause    # until cgquota resume, or a reboot";
	return set_paused(true, usage, argc, argv);
}

int resume_main(Usage *usage, int argc, char **argv)
{
	usage->example = "cgquota resume    # this stops the jobs that are past their limits";
	return set_paused(false, usage, argc, argv);
}

static uint64_t parse_job(const Usage *usage, const char *text)
{
	uint64_t id;

	if (!text_to_count(text, 1, UINT64_MAX, &id))
		usage_fail(usage,
			   "\"%s\" is not a job's id. It is the first column of: cgquota jobs",
			   text);
	return id;
}

int extend_main(Usage *usage, int argc, char **argv)
{
	uint64_t usec;
	Error error;

	usage->operands = "JOB DURATION";
	usage->operand_count = 2;
	usage->example = "cgquota extend 42 30min";
	char **operands = options_parse(usage, argc, argv);

	uint64_t id = parse_job(usage, operands[0]);
	if (duration_parse(operands[1], &usec, &error) < 0)
		usage_fail(usage, "%s", error.text);
	return conclude(agent_ask("Extend", NULL, &error, "tt", id, usec), &error);
}

int kill_main(Usage *usage, int argc, char **argv)
{
	Error error;

	usage->operands = "JOB";
	usage->operand_count = 1;
	usage->example = "cgquota kill 42";
	uint64_t id = parse_job(usage, options_parse(usage, argc, argv)[0]);
	return conclude(agent_ask("Kill", NULL, &error, "t", id), &error);
}
