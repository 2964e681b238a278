/* cgquota nodes: lists the nodes that report to central, or removes one from the list. */
#include "cli/pool/commands.h"
#include "cli/pool/query.h"
#include "common/text.h"
#include "display/view.h"
#include "protocol/skew.h"

static const Column columns[] = {
	{ "NODE", "name", CELL_TEXT },
	{ "STATE", "state", CELL_STATE },
	{ "LAST REPORT", "report_age_seconds", CELL_SECONDS },
	{ "CORES", "cores", CELL_COUNT },
	{ "JOBS", "jobs", CELL_COUNT },
	{ "SET ASIDE", "set_aside", CELL_COUNT },
	{ "STRAY CPU", "stray_seconds", CELL_SECONDS },
	{ "VERSION", "version", CELL_ID },
	{ "TROUBLE", "trouble", CELL_SENTENCE },
	{ 0 },
};

static bool has_problem(const json_t *node)
{
	return !text_equal(json_text_at(node, "state"), "ok");
}

static void print_feed(const json_t *feed)
{
	Error line;

	if (!json_is_object(feed))
		return;
	error_format(
		&line,
		"Negotiator feed: %s. It runs on %s, last reported %.0fs ago, and has %.0f claims to release. %s",
		json_text_at(feed, "state"), json_text_at(feed, "holder"),
		json_number_at(feed, "age_seconds"), json_number_at(feed, "releases"),
		json_text_at(feed, "trouble"));
	printf("\n%s\n", text_strip(line.text));
}

static void print_central(const json_t *view)
{
	Error skew =
		skew_describe("central", json_integer_value(json_object_get(view, "skew_seconds")));
	Error line;

	error_format(&line,
		     "Central cannot load the policy files, so it uses its last good policy. %s",
		     json_text_at(view, "policy_error"));
	if (json_text_at(view, "policy_error")[0])
		printf("\n%s\n", line.text);
	if (skew.text[0])
		printf("\n%s\n", skew.text);
}

static int forget_node(CentralClient *central, const char *name, Error *error)
{
	char printable[NAME_SIZE];

	TEXT_COPY(printable, name);
	AUTO_JSON json_t *request = allocated(json_pack("{ss}", "node", printable));
	return central_call(central, PATH_FORGET, request, NULL, error);
}

int nodes_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_CENTRAL_CLIENT CentralClient central = { 0 };
	AUTO_JSON json_t *view = NULL;
	const char *forget = NULL;
	Format format = { 0 };
	bool unwell = false;

	usage->options = (const Option[]){
		{ "unwell", NULL,
		  "list only the nodes that do not report, have another policy or have a problem",
		  .flag = &unwell },
		{ "forget", "NODE", "remove a retired node from the list; its usage is kept",
		  .text = &forget },
		CENTRAL_OPTIONS(&central),
		FORMAT_OPTIONS(&format),
		{ 0 },
	};
	usage->example = "cgquota nodes --unwell\n"
			 "cgquota nodes --forget node07";
	options_parse(usage, argc, argv);
	format_check(&format, usage);
	if (forget)
		return forget_node(&central, forget, error);

	int r = central_call(&central, PATH_NODES, NULL, &view, error);
	if (r < 0)
		return r;

	if (unwell)
		view_filter(view, "nodes", has_problem);
	print_view(&format, view, "nodes", columns);
	if (!format.json && !format.csv) {
		print_central(view);
		print_feed(json_object_get(view, "feed"));
	}
	return 0;
}
