/* cgquota status: shows the node's health, and exits with 1 if the node is not healthy. */
#include <errno.h>

#include "cli/node/commands.h"
#include "common/text.h"
#include "display/json.h"
#include "display/table.h"
#include "protocol/bus.h"
#include "protocol/skew.h"

static const Column columns[] = {
	{ "GROUP", "name", CELL_TREE },
	{ "JOBS", "jobs", CELL_COUNT },
	{ "CORES", "granted_cores", CELL_DECIMAL },
	{ "WEIGHT", "weight", CELL_COUNT },
	{ "CAP", "cap_cores", CELL_DECIMAL },
	{ 0 },
};

static void print_enforcement(const json_t *view)
{
	size_t stuck = (size_t)json_number_at(view, "stuck_jobs");
	double stray_seconds = json_number_at(view, "stray_cpu_seconds");

	if (json_is_true(json_object_get(view, "enforced")))
		printf("Limits:  enforced, and so are the shares. Repairs so far: %.0f\n",
		       json_number_at(view, "repairs"));
	else
		printf("Limits:  not enforced in full. %s\n", json_text_at(view, "error"));
	if (stuck > 0)
		printf("Stuck:   %zu finished job%s with a task that cannot be killed\n", stuck,
		       plural_s(stuck));
	if (stray_seconds >= 1)
		printf("Strays:  %s of CPU time was used outside any job. See: cgquota strays\n",
		       duration_format((uint64_t)stray_seconds * USEC_PER_SEC).text);
}

static void print_policy(const json_t *policy)
{
	size_t groups = (size_t)json_number_at(policy, "groups");

	printf("Policy:  %zu group%s", groups, plural_s(groups));
	if (json_text_at(policy, "error")[0])
		printf(", and not what the files say. %s", json_text_at(policy, "error"));
	putchar('\n');
}

static void print_spool(const json_t *spool)
{
	size_t unsent = (size_t)json_number_at(spool, "unsent");

	if (json_text_at(spool, "error")[0])
		printf("Spool:   failing. %s\n", json_text_at(spool, "error"));
	else
		printf("Spool:   %zu record%s still unsent after the last report\n", unsent,
		       plural_s(unsent));
}

static void print_central(const json_t *central)
{
	if (json_text_at(central, "error")[0])
		printf("Central: away. %s\n", json_text_at(central, "error"));
	else if (json_is_null(json_object_get(central, "report_age_seconds")))
		printf("Central: no report yet\n");
	else
		printf("Central: last report %.0fs ago. Records that it could not use: %.0f\n",
		       json_number_at(central, "report_age_seconds"),
		       json_number_at(central, "set_aside"));
}

static void print_billing(const json_t *view)
{
	Error skew = skew_describe("this node",
				   json_integer_value(json_object_get(view, "skew_seconds")));

	if (json_text_at(view, "billing_error")[0])
		printf("Billing: incomplete. %s\n", json_text_at(view, "billing_error"));
	if (skew.text[0])
		printf("Clock:   wrong, but billing is not affected. %s\n", skew.text);
}

static void print_status(const json_t *view, bool healthy)
{
	const json_t *groups = json_object_get(view, "groups");
	size_t jobs = (size_t)json_number_at(view, "jobs");

	printf("Node:    %s is %s, with %zu job%s on %.0f cores\n", json_text_at(view, "node"),
	       healthy ? "healthy" : "not healthy", jobs, plural_s(jobs),
	       json_number_at(view, "cores"));
	print_enforcement(view);
	print_policy(json_object_get(view, "policy"));
	print_spool(json_object_get(view, "spool"));
	print_central(json_object_get(view, "central"));
	print_billing(view);
	if (json_array_size(groups) > 0) {
		putchar('\n');
		print_table(columns, groups);
	}
}

int status_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_JSON json_t *view = NULL;
	bool json = false;

	usage->options = (const Option[]){ JSON_OPTION(&json), { 0 } };
	usage->example = "cgquota status >/dev/null || echo 'This node is not healthy'";
	options_parse(usage, argc, argv);

	int r = agent_ask("GetStatus", &view, error, "");
	if (r < 0)
		return r;

	bool healthy = json_is_true(json_object_get(view, "healthy"));
	if (json)
		print_json(view);
	else
		print_status(view, healthy);

	/* The output has already said what is wrong. */
	*error = (Error){ "" };
	return healthy ? 0 : -EIO;
}
