/* Grants the lease that allows only one negotiator feed at a time, and takes that feed's orders. */
#include "central/api/admin.h"

#include <errno.h>

#include "central/store/releases.h"
#include "common/text.h"

#define LEASE_SECONDS_MAX 3600

static int replace_releases(const Call *call, const json_t *releases, Error *error)
{
	Release release;

	if (!json_is_array(releases) || json_array_size(releases) > RELEASES_MAX)
		return fail(error, -EBADMSG, "\"releases\" must be an array of at most %d orders",
			    RELEASES_MAX);

	sql_do(call->sql, "DELETE FROM releases");
	for (size_t i = 0; i < json_array_size(releases); i++) {
		if (fields_from_json(release_fields, json_array_get(releases, i), &release, error) <
		    0)
			return fail(error, -EBADMSG, "Release %zu: %s", i, error->text);
		sql_do(call->sql, "INSERT INTO releases VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
		       sql_text(releases_host_of(release.slot)), sql_text(release.slot),
		       sql_count(release.claimed));
	}
	return 0;
}

int post_feed(const Call *call, json_t *reply, Error *error)
{
	const json_t *releases = json_object_get(call->arguments, "releases");
	double seconds = json_number_at(call->arguments, "lease_seconds");
	AUTO_JSON json_t *leases = allocated(json_array());
	char trouble[REASON_SIZE];
	const char *holder;

	int r = call_read_name(call, "holder", &holder, error);
	if (r < 0)
		return r;
	if (!holder || seconds < 0 || seconds > LEASE_SECONDS_MAX)
		return fail(error, -EINVAL,
			    "A feed must send a \"holder\", and \"lease_seconds\" from 0 to %d",
			    LEASE_SECONDS_MAX);

	sql_lock(call->sql, "the feed");
	sql_each(call->sql, sql_take_object, leases, "SELECT * FROM feed WHERE until_usec > $1",
		 sql_count(call->now_usec));
	r = sql_wait(call->sql, error);
	if (r < 0)
		return r;

	const json_t *lease = json_array_get(leases, 0);
	if (lease && !text_equal(json_text_at(lease, "holder"), holder))
		return fail(error, -EBUSY, "%s feeds the negotiator",
			    json_text_at(lease, "holder"));

	/* A call without "releases" only renews the lease. The earlier orders and trouble stay. */
	TEXT_COPY(trouble, json_text_at(releases ? call->arguments : lease, "trouble"));
	sql_do(call->sql, "DELETE FROM feed");
	sql_do(call->sql, "INSERT INTO feed VALUES ($1, $2, $3, $4)", sql_text(holder),
	       sql_text(trouble), sql_count(call->now_usec),
	       sql_count(call->now_usec + (uint64_t)(seconds * (double)USEC_PER_SEC)));
	if (!releases && !lease)
		sql_do(call->sql, "DELETE FROM releases");
	return releases ? replace_releases(call, releases, error) : 0;
}
