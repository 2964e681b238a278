#include "central/api/routes.h"

#include "central/api/admin.h"
#include "central/query/queries.h"
#include "common/text.h"
#include "protocol/wire.h"

static const Route routes[] = {
	{ PATH_REPORTS, RIGHT_REPORT, NULL },
	{ PATH_USAGE, RIGHT_READ, get_usage },
	{ PATH_RECORDS, RIGHT_READ, get_records },
	{ PATH_SUMMARY, RIGHT_READ, get_summary },
	{ PATH_SET_ASIDE, RIGHT_READ, get_set_aside },
	{ PATH_STANDINGS, RIGHT_READ, get_standings },
	{ PATH_CHARGES, RIGHT_READ, get_charges },
	{ PATH_NODES, RIGHT_READ, get_nodes },
	{ PATH_RESET, RIGHT_ADMIN, post_reset },
	{ PATH_FACTOR, RIGHT_ADMIN, post_factor },
	{ PATH_FORGET, RIGHT_ADMIN, post_forget },
	{ PATH_FEED, RIGHT_ADMIN, post_feed },
};

const Route *route_find(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if (text_equal(routes[i].path, path))
			return &routes[i];
	return NULL;
}
