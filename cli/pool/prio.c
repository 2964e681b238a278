/* cgquota prio: shows the ranking of groups and users, or resets or scales their charges. */
#include "cli/policy/options.h"
#include "cli/pool/commands.h"
#include "cli/pool/query.h"
#include "cli/pool/usage_file.h"
#include "common/log.h"
#include "common/text.h"
#include "display/view.h"
#include "policy/rank/standings.h"

static const Column columns[] = {
	{ "GROUP", "name", CELL_TREE },
	{ "USER", "user", CELL_TEXT },
	{ "SHARE", "pool_share", CELL_PERCENT },
	{ "USE", "usage_share", CELL_PERCENT },
	{ "CORE-HOURS", "decayed_core_seconds", CELL_HOURS },
	{ "FACTOR", "factor", CELL_NUMBER },
	{ "STANDING", "standing", CELL_DECIMAL },
	{ "RUNNING", "running_cores", CELL_COUNT },
	{ "CAPPED BY", "capped_by", CELL_TEXT },
	{ "RANK", "rank", CELL_COUNT },
	{ "WHY", "reason", CELL_SENTENCE },
	{ 0 },
};

typedef struct PrioOptions {
	const char *policy, *usage_file;
	const char *user, *group, *factor;
	bool reset, all;
} PrioOptions;

/* Prints users one at a time. In a table and in CSV, each group is followed by its users. */
typedef struct Printer {
	Listing *listing;
	JsonStream stream;
	size_t groups_printed;
} Printer;

/* Groups and users are both in tree order. If `name` is NULL, all remaining groups are printed. */
static void print_groups_up_to(Printer *printer, const json_t *view, const char *name)
{
	const json_t *groups = json_object_get(view, "groups");
	size_t *printed = &printer->groups_printed;

	for (; *printed < json_array_size(groups); ++*printed) {
		if (name && *printed > 0 &&
		    text_equal(json_text_at(json_array_get(groups, *printed - 1), "name"), name))
			return;
		listing_add(printer->listing, json_array_get(groups, *printed));
	}
}

/* `view` has everything except the users. */
static void print_user(void *context, json_t *view, json_t *user)
{
	Printer *printer = context;

	if (printer->listing->format->json) {
		printer->stream.head = view;
		json_stream_add(&printer->stream, user);
		return;
	}
	print_groups_up_to(printer, view, json_text_at(user, "group"));
	if (printer->listing->format->csv)
		json_object_set(user, "name", json_object_get(user, "group"));
	listing_add(printer->listing, user);
}

/* Central's view has the users in it. Those of a file have already been printed. */
static void print_rest(Printer *printer, json_t *view)
{
	AUTO_JSON json_t *users = json_incref(json_object_get(view, "users"));

	json_object_del(view, "users");
	for (size_t i = 0; i < json_array_size(users); i++)
		print_user(printer, view, json_array_get(users, i));

	if (printer->listing->format->json) {
		printer->stream.head = view;
		json_stream_end(&printer->stream);
	} else {
		print_groups_up_to(printer, view, NULL);
		listing_end(printer->listing);
	}
}

static void check_options(const Usage *usage, const PrioOptions *options,
			  const CentralClient *central)
{
	bool has_name = options->user || options->group;

	if (options->usage_file && (options->reset || options->factor || central->addresses))
		usage_fail(
			usage,
			"--usage only ranks a file, so it cannot be used with --reset, --factor or --central");
	if (options->policy && !options->usage_file)
		usage_fail(usage,
			   "--policy needs --usage, because central ranks by its own policy");
	if (options->reset && options->factor)
		usage_fail(usage, "give either --reset or --factor, not both");
	if (options->reset && options->all == has_name)
		usage_fail(usage, "--reset needs --user or --group or both, or else --all");
	if (options->factor && (!options->user || options->group || options->all))
		usage_fail(
			usage,
			"--factor needs --user, and applies to that user in all groups. To change a group's priority, set its Quota= in the policy.");
	if (!options->reset && !options->factor && (has_name || options->all))
		usage_fail(usage, "--user, --group and --all need --reset or --factor");
}

static double parse_factor(const Usage *usage, const char *text)
{
	double factor;
	const char *end = text_read_decimal(text, &factor);

	if (!end || *end || factor < USER_FACTOR_MIN || factor > USER_FACTOR_MAX)
		usage_fail(usage, "--factor takes a number from %g to %d, not \"%s\"",
			   USER_FACTOR_MIN, USER_FACTOR_MAX, text);
	return factor;
}

static int ask_central(const Usage *usage, const PrioOptions *options, CentralClient *central,
		       json_t **view, Error *error)
{
	AUTO_JSON json_t *change = json_pack(
		"{ss? ss? sb sf}", "user", options->user, "group", options->group, "all",
		options->all, "factor", options->factor ? parse_factor(usage, options->factor) : 1);
	int r = 0;

	if (!change)
		usage_fail(usage, "--user and --group must be UTF-8 text");
	if (options->reset || options->factor)
		r = central_call(central, options->reset ? PATH_RESET : PATH_FACTOR, change, NULL,
				 error);
	return r < 0 ? r : central_call(central, PATH_STANDINGS, NULL, view, error);
}

static int rank_usage_file(const PrioOptions *options, Printer *printer, json_t **view,
			   Error *error)
{
	__attribute__((cleanup(usage_file_clear))) UsageFile file = { 0 };
	AUTO(policy_unref) Policy *policy = NULL;

	int r = policy_load(options->policy ? options->policy : POLICY_PATH, &policy, error);
	if (r >= 0)
		r = usage_file_read(options->usage_file, policy, &file, error);
	if (r >= 0)
		*view = standings_each_user(policy, file.users, file.count, 0, print_user, printer);
	return r;
}

int prio_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_CENTRAL_CLIENT CentralClient central = { 0 };
	AUTO_JSON json_t *view = NULL;
	PrioOptions options = { 0 };
	Format format = { 0 };

	usage->options = (const Option[]){
		{ "usage", "FILE",
		  "do not ask central, but rank the usage in this CSV file of group,user,core_hours",
		  .text = &options.usage_file },
		POLICY_OPTION(&options.policy),
		{ "reset", NULL, "set the charges of --user, --group or --all to zero",
		  .flag = &options.reset },
		{ "factor", "N",
		  "count the charges of --user N times; below 1 gives a better priority",
		  .text = &options.factor },
		{ "user", "USER", "the user for --reset or --factor", .text = &options.user },
		{ "group", "GROUP", "the group for --reset, with its subgroups",
		  .text = &options.group },
		{ "all", NULL, "with --reset: all users in all groups", .flag = &options.all },
		CENTRAL_OPTIONS(&central),
		FORMAT_OPTIONS(&format),
		{ 0 },
	};
	usage->example = "cgquota prio --user bob --factor 0.25    # four times the priority\n"
			 "cgquota prio --reset --group LongJobs\n"
			 "cgquota prio --usage what-if.csv";
	options_parse(usage, argc, argv);
	format_check(&format, usage);
	check_options(usage, &options, &central);

	AUTO_LISTING Listing listing = { &format, .columns = columns };
	Printer printer = { &listing, .stream.key = "users" };
	int r = options.usage_file ? rank_usage_file(&options, &printer, &view, error)
				   : ask_central(usage, &options, &central, &view, error);
	if (r < 0)
		return r;

	print_rest(&printer, view);
	if (json_text_at(view, "policy_error")[0])
		log_warning(
			"Central cannot load the policy files, so it ranks by its last good policy. %s",
			json_text_at(view, "policy_error"));
	return 0;
}
