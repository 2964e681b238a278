#include "central/store/releases.h"

#include <string.h>

const char *releases_host_of(const char *slot)
{
	const char *at = strrchr(slot, '@');

	return at ? at + 1 : slot;
}

void releases_add(Sql *sql, const Release *release)
{
	sql_do(sql, "INSERT INTO releases VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
	       sql_text(releases_host_of(release->slot)), sql_text(release->slot),
	       sql_count(release->claimed));
}

void releases_remove_all(Sql *sql)
{
	sql_do(sql, "DELETE FROM releases");
}

void releases_find(Sql *sql, const char *host, uint64_t now_usec, json_t *array)
{
	sql_each(sql, sql_take_object, array,
		 "SELECT slot, claimed FROM releases, feed WHERE host = $1 AND until_usec > $2",
		 sql_text(host), sql_count(now_usec));
}
