#include "common/wire.h"

const Field node_status_fields[] = {
	FIELD(NodeStatus, name, FIELD_NAME),
	FIELD(NodeStatus, boot, FIELD_NAME),
	FIELD(NodeStatus, version, FIELD_TEXT),
	FIELD(NodeStatus, policy, FIELD_TEXT),
	FIELD(NodeStatus, trouble, FIELD_TEXT),
	FIELD(NodeStatus, cores, FIELD_COUNT),
	FIELD(NodeStatus, jobs, FIELD_COUNT),
	FIELD(NodeStatus, stray_seconds, FIELD_COUNT),
	{ 0 },
};

const Field release_fields[] = {
	FIELD(Release, slot, FIELD_NAME),
	FIELD(Release, claimed, FIELD_COUNT),
	{ 0 },
};
