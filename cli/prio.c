#include "cli/commands.h"
#include "cli/table.h"
#include "common/http.h"
#include "common/log.h"
#include "common/text.h"
#include "common/wire.h"

static const Column columns[] = {
	{ "GROUP", "name", CELL_TREE },
	{ "USER", "user", CELL_TEXT },
	{ "SHARE", "pool_share", CELL_PERCENT },
	{ "USE", "usage_share", CELL_PERCENT },
	{ "DECAYED CORE-HOURS", "decayed_core_seconds", CELL_HOURS },
	{ "RANK", "rank", CELL_COUNT },
	{ 0 },
};

/* Each group followed by its users. Both lists come in tree order. */
static json_t *interleave(const json_t *view, bool name_every_row)
{
	const json_t *groups = json_object_get(view, "groups"),
		     *users = json_object_get(view, "users");
	json_t *rows = allocated(json_array());
	size_t next_user = 0;

	for (size_t i = 0; i < json_array_size(groups); i++) {
		json_t *group = json_array_get(groups, i), *user;

		json_array_append(rows, group);
		while ((user = json_array_get(users, next_user)) &&
		       text_equal(json_text_at(user, "group"), json_text_at(group, "name"))) {
			if (name_every_row)
				json_object_set(user, "name", json_object_get(group, "name"));
			json_array_append(rows, user);
			next_user++;
		}
	}
	return rows;
}

int prio_main(Usage *usage, int argc, char **argv)
{
	const char *central = CENTRAL_SOCKET;
	AUTO_JSON json_t *view = NULL;
	Format format = { 0 };
	Error error;

	usage->options = (const Option[]){
		CENTRAL_OPTION(&central), JSON_OPTION(&format.json), CSV_OPTION(&format.csv), { 0 }
	};
	options_parse(usage, argc, argv);
	format_check(&format, usage);

	int r = http_call(central, PATH_STANDINGS, NULL, &view, &error);
	if (r < 0)
		return conclude(r, &error);

	AUTO_JSON json_t *rows = interleave(view, format.csv);
	print_view(&format, view, columns, rows);
	if (json_text_at(view, "policy_error")[0])
		log_warning("Central ranks by its last good policy. %s",
			    json_text_at(view, "policy_error"));
	return EXIT_SUCCESS;
}
