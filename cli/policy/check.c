/* cgquota check: validates the policy, and prints its warnings. */
#include "cli/policy/commands.h"
#include "common/text.h"
#include "display/json.h"
#include "os/users.h"
#include "policy/lint.h"

static void collect_warning(void *warnings, const char *text)
{
	json_array_append_new(warnings, json_string(text));
}

int check_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO(policy_unref) Policy *policy = NULL;
	AUTO_JSON json_t *warnings = allocated(json_array());
	const char *path = POLICY_PATH;
	bool json = false;

	usage->options = (const Option[]){ POLICY_OPTION(&path), JSON_OPTION(&json), { 0 } };
	usage->example = "cgquota check --policy new.conf";
	options_parse(usage, argc, argv);

	int r = policy_load(path, &policy, error);
	if (r >= 0)
		policy_lint(policy, account_in_group, collect_warning, warnings);

	size_t groups = r >= 0 ? policy->group_count - 1 : 0;
	if (json) {
		AUTO_JSON json_t *view = allocated(json_pack(
			"{sb ss? sI sO}", "valid", r >= 0, "error", r < 0 ? error->text : NULL,
			"groups", (json_int_t)groups, "warnings", warnings));
		print_json(view);
	} else if (r >= 0) {
		size_t count = json_array_size(warnings);
		for (size_t i = 0; i < count; i++)
			puts(json_string_value(json_array_get(warnings, i)));
		printf("The policy is valid: %zu group%s, %zu warning%s.\n", groups,
		       plural_s(groups), count, plural_s(count));
	}
	return r;
}
