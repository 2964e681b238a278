#include "cli/commands.h"
#include "cli/pool/query.h"
#include "cli/pool/usage_file.h"
#include "common/log.h"
#include "common/text.h"
#include "display/table.h"
#include "policy/loader/load.h"
#include "policy/rank/standings.h"

static const Column columns[] = {
	{ "GROUP", "name", CELL_TREE },
	{ "USER", "user", CELL_TEXT },
	{ "SHARE", "pool_share", CELL_PERCENT },
	{ "USE", "usage_share", CELL_PERCENT },
	{ "CORE-HOURS", "decayed_core_seconds", CELL_HOURS },
	{ "FACTOR", "factor", CELL_NUMBER },
	{ "STANDING", "standing", CELL_CORES },
	{ "RUNNING", "running_cores", CELL_COUNT },
	{ "CAPPED BY", "capped_by", CELL_TEXT },
	{ "RANK", "rank", CELL_COUNT },
	{ "WHY", "reason", CELL_NOTE },
	{ 0 },
};

typedef struct Wishes {
	const char *policy, *usage_file;
	const char *user, *group, *factor;
	bool reset, all;
} Wishes;

/* Prints users as they come. In a table each group is followed by its users. */
typedef struct Printer {
	Listing listing;
	JsonStream stream;
	size_t groups_printed;
} Printer;

static void printer_clear(Printer *printer)
{
	listing_clear(&printer->listing);
}

/* Both groups and users come in tree order. With NULL it prints all groups that are left. */
static void print_groups_up_to(Printer *printer, const json_t *view, const char *name)
{
	const json_t *groups = json_object_get(view, "groups");
	size_t *printed = &printer->groups_printed;

	for (; *printed < json_array_size(groups); ++*printed) {
		if (name && *printed > 0 &&
		    text_equal(json_text_at(json_array_get(groups, *printed - 1), "name"), name))
			return;
		listing_add(&printer->listing, json_array_get(groups, *printed));
	}
}

/* `view` has all but the users. */
static void print_user(void *context, json_t *view, json_t *user)
{
	Printer *printer = context;

	if (printer->listing.format->json) {
		printer->stream.head = view;
		json_stream_add(&printer->stream, user);
		return;
	}
	print_groups_up_to(printer, view, json_text_at(user, "group"));
	if (printer->listing.format->csv)
		json_object_set(user, "name", json_object_get(user, "group"));
	listing_add(&printer->listing, user);
}

static void print_users_of(Printer *printer, json_t *view)
{
	AUTO_JSON json_t *users = json_incref(json_object_get(view, "users"));

	json_object_del(view, "users");
	for (size_t i = 0; i < json_array_size(users); i++)
		print_user(printer, view, json_array_get(users, i));
}

static void print_rest(Printer *printer, json_t *view)
{
	if (printer->listing.format->json) {
		printer->stream.head = view;
		json_stream_end(&printer->stream);
	} else {
		print_groups_up_to(printer, view, NULL);
		listing_end(&printer->listing);
	}
}

static void check_wishes(const Usage *usage, const Wishes *wishes, const CentralClient *central)
{
	bool names_someone = wishes->user || wishes->group;

	if (wishes->usage_file && (wishes->reset || wishes->factor || central->addresses))
		usage_fail(usage, "--usage works without central, and changes nothing");
	if (wishes->policy && !wishes->usage_file)
		usage_fail(usage, "--policy goes with --usage. Central ranks by its own policy");
	if (wishes->reset && wishes->factor)
		usage_fail(usage, "give --reset or --factor, not both");
	if (wishes->reset && wishes->all == names_someone)
		usage_fail(usage, "--reset needs --user or --group or both, or else --all");
	if (wishes->factor && (!wishes->user || wishes->group || wishes->all))
		usage_fail(usage,
			   "--factor is for one --user, in all groups. For a group, set Quota=");
	if (!wishes->reset && !wishes->factor && (names_someone || wishes->all))
		usage_fail(usage, "--user, --group and --all go with --reset or --factor");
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

static int ask_central(const Usage *usage, const Wishes *wishes, CentralClient *central,
		       json_t **view, Error *error)
{
	AUTO_JSON json_t *change = json_pack(
		"{ss? ss? sb sf}", "user", wishes->user, "group", wishes->group, "all", wishes->all,
		"factor", wishes->factor ? parse_factor(usage, wishes->factor) : 1);
	int r = 0;

	if (!change)
		usage_fail(usage, "a name must be UTF-8");
	if (wishes->reset || wishes->factor)
		r = central_call(central, wishes->reset ? PATH_RESET : PATH_FACTOR, change, NULL,
				 error);
	return r < 0 ? r : central_call(central, PATH_STANDINGS, NULL, view, error);
}

static int work_out(const Wishes *wishes, Printer *printer, json_t **view, Error *error)
{
	__attribute__((cleanup(usage_file_clear))) UsageFile file = { 0 };
	AUTO(policy_unref) Policy *policy = NULL;

	int r = policy_load(wishes->policy ? wishes->policy : POLICY_PATH, &policy, error);
	if (r >= 0)
		r = usage_file_read(wishes->usage_file, policy, &file, error);
	if (r >= 0)
		*view = standings_each_user(policy, file.users, file.count, 0, print_user, printer);
	return r;
}

int prio_main(Usage *usage, int argc, char **argv)
{
	AUTO_CENTRAL_CLIENT CentralClient central = { 0 };
	AUTO_JSON json_t *view = NULL;
	Wishes wishes = { 0 };
	Format format = { 0 };
	Error error;

	usage->options = (const Option[]){
		{ "usage", "FILE", "what if: rank this CSV of group,user,core_hours",
		  .text = &wishes.usage_file },
		POLICY_OPTION(&wishes.policy),
		{ "reset", NULL, "first forget the charges of --user, --group or --all",
		  .flag = &wishes.reset },
		{ "factor", "N", "first make the charges of --user count N times",
		  .text = &wishes.factor },
		{ "user", "USER", "whom to change", .text = &wishes.user },
		{ "group", "GROUP", "which group to reset, with its subgroups",
		  .text = &wishes.group },
		{ "all", NULL, "reset everyone", .flag = &wishes.all },
		CENTRAL_OPTIONS(&central),
		JSON_OPTION(&format.json),
		CSV_OPTION(&format.csv),
		{ 0 },
	};
	usage->example = "cgquota prio --user bob --factor 0.25    # four times the priority\n"
			 "cgquota prio --reset --group LongJobs\n"
			 "cgquota prio --usage what-if.csv";
	options_parse(usage, argc, argv);
	format_check(&format, usage);
	check_wishes(usage, &wishes, &central);

	__attribute__((cleanup(printer_clear)))
	Printer printer = { .listing = { .format = &format, .columns = columns },
			    .stream.key = "users" };
	int r = wishes.usage_file ? work_out(&wishes, &printer, &view, &error)
				  : ask_central(usage, &wishes, &central, &view, &error);
	if (r < 0)
		return conclude(r, &error);

	print_users_of(&printer, view);
	print_rest(&printer, view);
	if (json_text_at(view, "policy_error")[0])
		log_warning("Central ranks by its last good policy. %s",
			    json_text_at(view, "policy_error"));
	return EXIT_SUCCESS;
}
