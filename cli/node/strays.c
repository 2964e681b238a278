#include "cli/commands.h"
#include "display/table.h"
#include "os/account.h"
#include "protocol/bus.h"

static const Column columns[] = {
	{ "USER", "user", CELL_TEXT },
	{ "UID", "uid", CELL_COUNT },
	{ "COMMAND", "command", CELL_TEXT },
	{ "CPU", "cpu_seconds", CELL_SECONDS },
	{ 0 },
};

/* Here and not in the agent, whose loop must not wait for NSS. */
static void name_user(json_t *stray)
{
	const json_t *uid = json_object_get(stray, "uid");
	Account account;
	Error error;
	bool known = json_is_integer(uid) &&
		     account_by_uid((uid_t)json_integer_value(uid), &account, &error) >= 0;

	json_object_set_new(stray, "user", known ? json_string(account.name) : json_null());
}

int strays_main(Usage *usage, int argc, char **argv)
{
	AUTO_JSON json_t *view = NULL;
	Format format = { 0 };
	Error error;

	usage->options =
		(const Option[]){ JSON_OPTION(&format.json), CSV_OPTION(&format.csv), { 0 } };
	usage->example = "cgquota strays --csv >strays.csv";
	options_parse(usage, argc, argv);
	format_check(&format, usage);

	int r = agent_ask("ListStrays", &view, &error, "");
	const json_t *strays = json_object_get(view, "strays");
	for (size_t i = 0; i < json_array_size(strays); i++)
		name_user(json_array_get(strays, i));
	if (r >= 0)
		print_view(&format, view, columns, strays);
	return conclude(r, &error);
}
