/* cgquota jobs: lists the jobs on this node. */
#include "cli/node/commands.h"
#include "display/view.h"
#include "protocol/bus.h"

static const Column columns[] = {
	{ "ID", "id", CELL_COUNT },
	{ "USER", "user", CELL_TEXT },
	{ "GROUP", "group", CELL_TEXT },
	{ "NICE", "nice", CELL_TEXT },
	{ "HTCONDOR", "scheduler_job", CELL_ID },
	{ "CPUS", "cpus", CELL_COUNT },
	{ "WALL", "wall_seconds", CELL_SECONDS },
	{ "LIMIT", "max_runtime_seconds", CELL_SECONDS },
	{ "CPU", "cpu_seconds", CELL_SECONDS },
	{ "STATE", "state", CELL_STATE },
	{ "END", "end_reason", CELL_STATE },
	{ 0 },
};

static const Column observed_columns[] = {
	{ "ID", "id", CELL_COUNT },
	{ "USER", "user", CELL_TEXT },
	{ "GROUP", "group", CELL_TEXT },
	{ "HTCONDOR", "scheduler_job", CELL_ID },
	{ "WALL", "wall_seconds", CELL_SECONDS },
	{ "LIMIT", "max_runtime_seconds", CELL_SECONDS },
	{ "STATE", "state", CELL_STATE },
	{ "WOULD END WITH", "observed", CELL_STATE },
	{ 0 },
};

static bool was_observed(const json_t *job)
{
	return json_text_at(job, "observed")[0] != '\0';
}

int jobs_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_JSON json_t *view = NULL;
	bool all = false, observed = false;
	Format format = { 0 };

	usage->options = (const Option[]){
		{ "all", NULL, "also list finished jobs", .flag = &all },
		{ "observed", NULL,
		  "list the jobs that were not stopped only because limits were not enforced",
		  .flag = &observed },
		FORMAT_OPTIONS(&format),
		{ 0 },
	};
	usage->example =
		"cgquota jobs --all\n"
		"cgquota jobs --observed    # the jobs that Mode=enforce would have stopped";
	options_parse(usage, argc, argv);
	format_check(&format, usage);

	int r = agent_ask("ListJobs", &view, error, "b", all || observed);
	if (r >= 0 && observed)
		view_filter(view, "jobs", was_observed);
	if (r >= 0)
		print_view(&format, view, "jobs", observed ? observed_columns : columns);
	return r;
}
