#include "protocol/record.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

const char *const job_state_names[JOB_STATE_COUNT] = {
	[JOB_RUNNING] = "running",
	[JOB_SUSPENDED] = "suspended",
	[JOB_STOPPING] = "stopping",
	[JOB_FINISHED] = "finished",
};

const char *const end_reason_names[END_REASON_COUNT] = {
	[END_EXITED] = "exited",       [END_RUNTIME_LIMIT] = "runtime_limit",
	[END_CPU_LIMIT] = "cpu_limit", [END_KILLED] = "killed",
	[END_REFUSED] = "refused",     [END_LOST] = "lost",
};

const Field record_fields[] = {
	FIELD(Record, node, FIELD_NAME),
	FIELD(Record, boot, FIELD_NAME),
	FIELD(Record, attempt, FIELD_COUNT),
	FIELD(Record, id, FIELD_COUNT),
	FIELD(Record, user, FIELD_NAME),
	FIELD(Record, group, FIELD_NAME),
	INFORMATIVE_FIELD(Record, requested_group, FIELD_TEXT),
	FIELD(Record, slot, FIELD_TEXT),
	FIELD(Record, scheduler_job, FIELD_TEXT),
	FIELD(Record, nice, FIELD_FLAG),
	FIELD(Record, cpus, FIELD_COUNT),
	FIELD(Record, charge_factor, FIELD_REAL),
	INFORMATIVE_FIELD(Record, max_runtime_usec, FIELD_LIMIT),
	CHOICE_FIELD(Record, state, job_state_names, RULE_REQUIRED),
	CHOICE_FIELD(Record, end_reason, end_reason_names, RULE_REQUIRED),
	CHOICE_FIELD(Record, observed, end_reason_names, RULE_INFORMATIVE),
	INFORMATIVE_FIELD(Record, reason, FIELD_TEXT),
	FIELD(Record, node_cores, FIELD_COUNT),
	FIELD(Record, admitted_usec, FIELD_COUNT),
	FIELD(Record, started_usec, FIELD_COUNT),
	FIELD(Record, wall_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, suspended_usec, FIELD_COUNT),
	FIELD(Record, cpu_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, user_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, system_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, throttled_usec, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, peak_memory_bytes, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, read_bytes, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, written_bytes, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, received_bytes, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, sent_bytes, FIELD_COUNT),
	INFORMATIVE_FIELD(Record, processes, FIELD_COUNT),
	{ 0 },
};

json_t *record_to_json(const Record *record)
{
	return fields_to_json(record_fields, record);
}

int record_from_json(const json_t *object, Record *record, Error *error)
{
	int r = fields_from_json(record_fields, object, record, error);
	if (r < 0)
		return r;

	if (record->cpus < 1 || record->cpus > JOB_CPUS_MAX)
		return fail(error, -EBADMSG, "\"cpus\" must be from 1 to %d", JOB_CPUS_MAX);
	if (record->node_cores < 1 || record->node_cores > NODE_CORES_MAX)
		return fail(error, -EBADMSG, "\"node_cores\" must be from 1 to %d", NODE_CORES_MAX);
	if (record->wall_usec > JOB_WALL_MAX_USEC)
		return fail(error, -EBADMSG, "\"wall_usec\" is over ten years");
	if (record->charge_factor > CHARGE_FACTOR_MAX)
		return fail(error, -EBADMSG, "\"charge_factor\" is over %d", CHARGE_FACTOR_MAX);
	if (record->state == JOB_FINISHED && record->end_reason == END_NONE)
		return fail(error, -EBADMSG, "a finished job needs an \"end_reason\"");

	record->suspended_usec = MIN(record->suspended_usec, record->wall_usec);
	return 0;
}

int record_compare_attempts(const Record *a, const Record *b)
{
	int order = strcmp(a->boot, b->boot);

	return order != 0 ? order : (a->attempt > b->attempt) - (a->attempt < b->attempt);
}

double record_allocated_core_seconds(const Record *record)
{
	return (double)record->cpus * usec_to_seconds(record->wall_usec);
}

double record_charged_core_seconds(const Record *record)
{
	return fmax(record_allocated_core_seconds(record), usec_to_seconds(record->cpu_usec)) *
	       record->charge_factor;
}

json_t *record_to_view(const Record *record)
{
	AUTO_FREE char *id = string_format("%" PRIu64, record->id);
	const JsonEntry entries[] = {
		{ "id", json_string(id) },
		{ "user", json_string(record->user) },
		{ "group", json_string(record->group) },
		{ "requested_group", json_string(record->requested_group) },
		{ "nice", json_boolean(record->nice) },
		{ "slot", json_string(record->slot) },
		{ "scheduler_job", json_string(record->scheduler_job) },
		{ "state", json_string(job_state_names[record->state]) },
		{ "end_reason", json_pack("s?", end_reason_names[record->end_reason]) },
		{ "observed", json_pack("s?", end_reason_names[record->observed]) },
		{ "reason", json_string(record->reason) },
		{ "cpus", json_integer((json_int_t)record->cpus) },
		{ "started",
		  json_seconds(record->started_usec - record->started_usec % USEC_PER_SEC) },
		{ "max_runtime_seconds", json_seconds(record->max_runtime_usec) },
		{ "wall_seconds", json_seconds(record->wall_usec) },
		{ "suspended_seconds", json_seconds(record->suspended_usec) },
		{ "cpu_seconds", json_seconds(record->cpu_usec) },
		{ "throttled_seconds", json_seconds(record->throttled_usec) },
		{ "allocated_core_seconds", json_real(record_allocated_core_seconds(record)) },
		{ "charged_core_seconds", json_real(record_charged_core_seconds(record)) },
		{ "peak_memory_bytes", json_integer((json_int_t)record->peak_memory_bytes) },
		{ "read_bytes", json_integer((json_int_t)record->read_bytes) },
		{ "written_bytes", json_integer((json_int_t)record->written_bytes) },
		{ "received_bytes", json_integer((json_int_t)record->received_bytes) },
		{ "sent_bytes", json_integer((json_int_t)record->sent_bytes) },
		{ "processes", json_integer((json_int_t)record->processes) },
	};

	return json_add_entries(allocated(json_object()), entries, COUNT_OF(entries));
}
