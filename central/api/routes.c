#include "central/api/routes.h"

#include <errno.h>

#include "central/api/admin.h"
#include "central/api/feed.h"
#include "central/ingest/store.h"
#include "central/query/history.h"
#include "central/query/nodes.h"
#include "central/query/set_aside.h"
#include "central/query/standings.h"
#include "central/query/usage.h"
#include "common/text.h"
#include "protocol/wire.h"

/* A huge integer or a NUL in one record is for that record to answer for, not the whole report. */
#define LENIENT (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static const Route routes[] = {
	{ PATH_REPORTS, RIGHT_REPORT, post_report },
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

int route_parse_body(const char *text, size_t length, json_t **arguments, Error *error)
{
	json_error_t syntax;
	AUTO_JSON json_t *body =
		json_loadb(text, length, LENIENT | JSON_REJECT_DUPLICATES, &syntax);

	if (!body)
		return fail(error, -EBADMSG, "The body is not JSON: %s at byte %d", syntax.text,
			    syntax.position);
	if (!json_is_object(body))
		return fail(error, -EBADMSG, "The body is not a JSON object");

	*arguments = TAKE(body);
	return 0;
}
