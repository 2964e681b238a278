#include "protocol/wire.h"

#include "common/memory.h"

const Field node_status_fields[] = {
	FIELD(NodeStatus, name, FIELD_NAME),
	FIELD(NodeStatus, boot, FIELD_NAME),
	INFORMATIVE_FIELD(NodeStatus, version, FIELD_TEXT),
	INFORMATIVE_FIELD(NodeStatus, policy, FIELD_TEXT),
	INFORMATIVE_FIELD(NodeStatus, trouble, FIELD_TEXT),
	INFORMATIVE_FIELD(NodeStatus, cores, FIELD_COUNT),
	INFORMATIVE_FIELD(NodeStatus, jobs, FIELD_COUNT),
	INFORMATIVE_FIELD(NodeStatus, stray_seconds, FIELD_COUNT),
	INFORMATIVE_FIELD(NodeStatus, unbilled, FIELD_COUNT),
	INFORMATIVE_FIELD(NodeStatus, uptime_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(NodeStatus, date_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(NodeStatus, pool_usec, FIELD_COUNT),
	{ 0 },
};

const Field spool_status_fields[] = {
	FIELD(SpoolStatus, id, FIELD_NAME),
	FIELD(SpoolStatus, sequence, FIELD_COUNT),
	FIELD(SpoolStatus, after, FIELD_COUNT),
	OPTIONAL_FIELD(SpoolStatus, after_boot, FIELD_TEXT),
	OPTIONAL_FIELD(SpoolStatus, partial, FIELD_FLAG),
	OPTIONAL_FIELD(SpoolStatus, retry, FIELD_FLAG),
	{ 0 },
};

const Field release_fields[] = {
	FIELD(Release, slot, FIELD_NAME),
	FIELD(Release, claimed, FIELD_COUNT),
	{ 0 },
};

Release *releases_from_json(const json_t *list, size_t *count)
{
	Release *releases = NULL, release;
	Error ignored;

	*count = 0;
	for (size_t i = 0; i < json_array_size(list); i++)
		if (fields_from_json(release_fields, json_array_get(list, i), &release, &ignored) >=
		    0)
			APPEND(releases, *count, release);
	return releases;
}
