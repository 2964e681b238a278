/* cgquota explain: shows the group and limits that a job would get, and the lines that set them. */
#include "cli/policy/commands.h"
#include "common/text.h"
#include "display/json.h"
#include "display/table.h"
#include "os/users.h"
#include "policy/job/admission.h"

#define VALUE_SHOWN_MAX 60

static json_t *view_setting(const Group *group, Key key)
{
	const Setting *setting = group_setting(group, key);
	const Group *source = group_setting_holder(group, key);
	AUTO_FREE char *line =
		string_format("%s=%.*s%s", keys[key].name, VALUE_SHOWN_MAX, setting->text,
			      strlen(setting->text) > VALUE_SHOWN_MAX ? "..." : "");
	AUTO_FREE char *section = source->parent ? string_format("[Group %s]", source->name)
						 : string_copy("[Defaults]");
	AUTO_FREE char *origin =
		setting_is_written(setting)
			? string_format("%s:%u", setting->origin.file, setting->origin.line)
			: string_copy("built in");

	text_make_printable(line);
	text_make_printable(origin);
	return allocated(json_pack("{ss ss? ss}", "setting", line, "section",
				   setting_is_written(setting) ? section : NULL, "origin", origin));
}

/* Every ancestor affects the share and the caps, so their lines are listed from the top down. */
static void add_share_settings(json_t *settings, const Group *group)
{
	if (!group->parent)
		return;

	add_share_settings(settings, group->parent);
	for (Key key = 0; key < KEY_COUNT; key++)
		if (keys[key].scope == SCOPE_GROUP && setting_is_written(&group->settings[key]))
			json_array_append_new(settings, view_setting(group, key));
}

static json_t *view_settings(const Group *group)
{
	json_t *settings = allocated(json_array());

	add_share_settings(settings, group);
	for (Key key = 0; key < KEY_COUNT; key++)
		if (keys[key].scope == SCOPE_INHERITED &&
		    (setting_is_written(group_setting(group, key)) || key == KEY_MEMBERS ||
		     key == KEY_MAX_RUNTIME))
			json_array_append_new(settings, view_setting(group, key));
	return settings;
}

static json_t *view_placement(const char *user, const Placement *placement, bool allowed,
			      const char *refusal)
{
	const Group *group = placement->group;

	if (!group)
		return allocated(json_pack("{sb ss ss sn sb sn}", "allowed", false, "refusal",
					   refusal, "user", user, "group", "nice", false,
					   "max_runtime_seconds"));

	/* clang-format off */
	return allocated(json_pack("{sb ss? ss ss sb so so sf sf ss so}",
		"allowed", allowed,
		"refusal", refusal,
		"user", user,
		"group", group->name,
		"nice", placement->nice,
		"max_runtime_seconds", json_seconds(placement->limits.max_runtime_usec),
		"max_cpu_seconds", json_seconds(placement->limits.max_cpu_usec),
		"pool_share", group_shown_share(group),
		"charge_factor", placement->charge_factor,
		"mode", placement->limits.observe ? "observe" : "enforce",
		"settings", view_settings(group)));
	/* clang-format on */
}

static void print_placement(const Placement *placement, const json_t *view)
{
	static const Column columns[] = {
		{ "BECAUSE OF", "setting", CELL_ID },
		{ "IN", "section", CELL_TEXT },
		{ "AT", "origin", CELL_TEXT },
		{ 0 },
	};
	const Limits *limits = &placement->limits;

	printf("Allowed:       %s\n",
	       json_is_true(json_object_get(view, "allowed")) ? "yes" : "no");
	printf("User:          %s\n", json_text_at(view, "user"));
	printf("Group:         %s%s\n", placement->group->name,
	       placement->nice ? ", as a nice job" : "");
	printf("Pool share:    %.2f%%\n", 100 * json_number_at(view, "pool_share"));
	printf("Max runtime:   %s\n", duration_format(limits->max_runtime_usec).text);
	printf("Max CPU time:  %s\n", duration_format(limits->max_cpu_usec).text);
	printf("Charge factor: %g\n", placement->charge_factor);
	if (limits->observe)
		printf("Observed only: nothing is enforced. %s\n", json_text_at(view, "refusal"));
	putchar('\n');
	print_table(columns, json_object_get(view, "settings"));
}

static int explain(const Policy *policy, const Request *request, bool json, Error *error)
{
	char user[NAME_SIZE];
	Placement placement;

	int r = admission_decide(policy, request, account_in_group, &placement, error);
	bool allowed = r >= 0 || placement.limits.observe;
	owner_format(&request->owner, user);
	AUTO_JSON json_t *view =
		view_placement(user, &placement, allowed, r < 0 ? error->text : NULL);
	if (json)
		print_json(view);
	else if (placement.group)
		print_placement(&placement, view);
	return allowed ? 0 : r;
}

int explain_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO(policy_unref) Policy *policy = NULL;
	const char *path = POLICY_PATH, *user = NULL, *domain = "";
	Request request = { .requested_runtime_usec = USEC_INFINITY };
	bool json = false;

	usage->options = (const Option[]){
		{ "user", "USER", "the job's owner, as a local name or as user@domain",
		  .text = &user },
		{ "group", "GROUP", "the group of the policy that the job asks for",
		  .text = &request.group },
		{ "accounting-group", "NAME",
		  "the job's AccountingGroup attribute, such as Atlas.alice",
		  .text = &request.accounting_group },
		{ "uid-domain", "DOMAIN",
		  "the node's UID_DOMAIN; users of this domain count as local", .text = &domain },
		{ "nice", NULL, "the job is a nice job", .flag = &request.nice },
		POLICY_OPTION(&path),
		JSON_OPTION(&json),
		{ 0 },
	};
	usage->example = "cgquota explain --user alice --group LongJobs\n"
			 "cgquota explain --user alice --accounting-group nice-user.LongJobs.alice";
	options_parse(usage, argc, argv);

	if (!user)
		usage_fail(usage, "give the job's owner with --user");
	if (request.group && request.accounting_group)
		usage_fail(usage, "give either --group or --accounting-group, not both");
	if (owner_parse(user, domain, &request.owner, error) < 0)
		usage_fail(usage, "%s", error->text);

	int r = policy_load(path, &policy, error);
	return r < 0 ? r : explain(policy, &request, json, error);
}
