/* cgquota strays: lists the CPU time that users used outside any job. */
#include "cli/node/commands.h"
#include "display/view.h"
#include "os/users.h"
#include "protocol/bus.h"

static const Column columns[] = {
	{ "USER", "user", CELL_TEXT },
	{ "UID", "uid", CELL_COUNT },
	{ "COMMAND", "command", CELL_TEXT },
	{ "CPU", "cpu_seconds", CELL_SECONDS },
	{ 0 },
};

/* The agent sends only the uid, because its event loop must not wait for NSS. */
static void add_user_name(json_t *stray)
{
	const json_t *uid = json_object_get(stray, "uid");
	Account account;
	Error error;
	bool known = json_is_integer(uid) &&
		     account_by_uid((uid_t)json_integer_value(uid), &account, &error) >= 0;

	json_object_set_new(stray, "user", known ? json_string(account.name) : json_null());
}

int strays_main(Usage *usage, int argc, char **argv, Error *error)
{
	AUTO_JSON json_t *view = NULL;
	Format format = { 0 };

	usage->options = (const Option[]){ FORMAT_OPTIONS(&format), { 0 } };
	usage->example = "cgquota strays --csv >strays.csv";
	options_parse(usage, argc, argv);
	format_check(&format, usage);

	int r = agent_ask("ListStrays", &view, error, "");
	const json_t *strays = json_object_get(view, "strays");
	for (size_t i = 0; i < json_array_size(strays); i++)
		add_user_name(json_array_get(strays, i));
	if (r >= 0)
		print_view(&format, view, "strays", columns);
	return r;
}
