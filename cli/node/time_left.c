/* cgquota time-left: tells a job how long it may still run. */
#include "cli/node/commands.h"
#include "common/text.h"
#include "display/json.h"
#include "protocol/bus.h"
#include "protocol/record.h"

/* Rounds down to a second, so that a job is never told of more time than it has. */
static uint64_t usec_at(const json_t *view, const char *key)
{
	if (json_is_null(json_object_get(view, key)))
		return USEC_INFINITY;
	return (uint64_t)json_number_at(view, key) * USEC_PER_SEC;
}

static void print_limit(const char *label, uint64_t usec)
{
	if (usec == USEC_INFINITY)
		printf("%-10s no limit\n", label);
	else
		printf("%-10s %s left\n", label, duration_format(usec).text);
}

static void print_time_left(const json_t *view)
{
	const char *mode = json_text_at(view, "mode");

	print_limit("Runtime:", usec_at(view, "runtime_seconds_left"));
	print_limit("CPU time:", usec_at(view, "cpu_seconds_left"));
	if (text_equal(json_text_at(view, "state"), job_state_names[JOB_STOPPING]))
		puts("The job is being stopped.");
	else if (text_equal(mode, "observe"))
		puts("The job's limits are only observed. It will not be stopped.");
	else if (text_equal(mode, "paused"))
		puts("The admin has paused enforcement. When it resumes, a job that is past a limit is stopped.");
}

int time_left_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_JSON json_t *view = NULL;
	bool json = false, seconds = false;

	usage->options = (const Option[]){
		{ "seconds", NULL,
		  "print only the seconds until the nearest limit, or \"infinity\"",
		  .flag = &seconds },
		JSON_OPTION(&json),
		{ 0 },
	};
	usage->example = "cgquota run --max-runtime 10min -- cgquota time-left --seconds";
	options_parse(usage, argc, argv);
	if (json && seconds)
		usage_fail(usage, "give either --json or --seconds, not both");

	int r = agent_ask("GetTimeLeft", &view, error, "");
	if (r < 0)
		return r;

	uint64_t usec = usec_at(view, "seconds_left");
	if (json)
		print_json(view);
	else if (seconds && usec == USEC_INFINITY)
		puts("infinity");
	else if (seconds)
		printf("%.0f\n", usec_to_seconds(usec));
	else
		print_time_left(view);
	return 0;
}
