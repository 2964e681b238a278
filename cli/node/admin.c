/* cgquota reload, flush, pause, resume, extend and kill: each makes one call to the agent. */
#include "cli/node/commands.h"
#include "common/text.h"
#include "protocol/bus.h"

int reload_main(Usage *usage, int argc, char **argv, Error *error)
{
	usage->example = "cgquota check && cgquota reload";
	options_parse(usage, argc, argv);
	return agent_ask("Reload", NULL, error, "");
}

int flush_main(Usage *usage, int argc, char **argv, Error *error)
{
	bool write_off = false;

	usage->options = (const Option[]){
		{ "write-off", NULL,
		  "also give up the records that central refuses; their usage is never billed",
		  .flag = &write_off },
		{ 0 },
	};
	usage->example = "cgquota flush && cgquota usage";
	options_parse(usage, argc, argv);
	return agent_ask(write_off ? "WriteOff" : "Flush", NULL, error, "");
}

int pause_main(Usage *usage, int argc, char **argv, Error *error)
{
	usage->example = "cgquota pause    # lasts until cgquota resume or a reboot";
	options_parse(usage, argc, argv);
	return agent_ask("SetPaused", NULL, error, "b", true);
}

int resume_main(Usage *usage, int argc, char **argv, Error *error)
{
	usage->example = "cgquota resume    # jobs that are past their limits are then stopped";
	options_parse(usage, argc, argv);
	return agent_ask("SetPaused", NULL, error, "b", false);
}

static uint64_t parse_job(const Usage *usage, const char *text)
{
	uint64_t id;

	if (!text_to_count(text, 1, UINT64_MAX, &id))
		usage_fail(usage, "\"%s\" is not a job id. To see the ids, run: cgquota jobs",
			   text);
	return id;
}

int extend_main(Usage *usage, int argc, char **argv, Error *error)
{
	uint64_t usec;

	usage->operands = "JOB DURATION";
	usage->operand_count = 2;
	usage->example = "cgquota extend 42 30min";
	char **operands = options_parse(usage, argc, argv);

	uint64_t id = parse_job(usage, operands[0]);
	if (duration_parse(operands[1], &usec, error) < 0)
		usage_fail(usage, "%s", error->text);
	return agent_ask("Extend", NULL, error, "tt", id, usec);
}

int kill_main(Usage *usage, int argc, char **argv, Error *error)
{
	usage->operands = "JOB";
	usage->operand_count = 1;
	usage->example = "cgquota kill 42";
	uint64_t id = parse_job(usage, options_parse(usage, argc, argv)[0]);
	return agent_ask("Kill", NULL, error, "t", id);
}
