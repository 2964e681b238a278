/* Defines the usage record of one attempt at one job. Its counters are cumulative, so a copy that
 * arrives twice adds nothing. */
#pragma once

#include <stdbool.h>

#include "common/text.h"
#include "protocol/fields.h"

#define REASON_SIZE 640
#define BOOT_ID_SIZE 37
#define JOB_CPUS_MAX 65536
#define NODE_CORES_MAX 8192 /* as Linux's */
#define JOB_WALL_MAX_USEC (3653 * USEC_PER_DAY)
#define CHARGE_FACTOR_MAX 1000000

/* The root of the group tree, which holds the jobs that are in no group. */
#define NO_GROUP "<none>"

typedef enum JobState {
	JOB_RUNNING,
	JOB_SUSPENDED,
	JOB_STOPPING,
	JOB_FINISHED,
	JOB_STATE_COUNT,
} JobState;

typedef enum EndReason {
	END_NONE,
	END_EXITED,
	END_RUNTIME_LIMIT,
	END_CPU_LIMIT,
	END_KILLED,
	END_REFUSED,
	END_LOST,
	END_REASON_COUNT,
} EndReason;

extern const char *const job_state_names[JOB_STATE_COUNT];
extern const char *const end_reason_names[END_REASON_COUNT];

typedef struct Record {
	/* The key. The attempt is the job's cgroup id, which a kernel never gives out twice. */
	char node[NAME_SIZE];
	char boot[BOOT_ID_SIZE];
	uint64_t attempt;

	uint64_t id; /* the number that users see for the job on its node */
	char user[NAME_SIZE];
	char group[NAME_SIZE];
	char requested_group[NAME_SIZE];
	char slot[NAME_SIZE]; /* empty for a job without a scheduler */
	char scheduler_job[NAME_SIZE];
	uint64_t cpus;
	double charge_factor;
	uint64_t max_runtime_usec;
	bool nice;

	JobState state;
	EndReason end_reason;
	EndReason observed;       /* what would have ended it without Mode=observe */
	char reason[REASON_SIZE]; /* why it was stopped, in words for its owner */

	uint64_t node_cores;
	uint64_t admitted_usec; /* since the node's boot, on a clock that nobody sets */
	uint64_t started_usec;  /* since 1970 */
	uint64_t wall_usec;     /* includes the suspended time */
	uint64_t suspended_usec;
	uint64_t cpu_usec;
	uint64_t user_usec;
	uint64_t system_usec;
	uint64_t throttled_usec;
	uint64_t peak_memory_bytes;
	uint64_t read_bytes;
	uint64_t written_bytes;
	uint64_t received_bytes;
	uint64_t sent_bytes;
	uint64_t processes;
} Record;

/* A new field goes at the end and is optional. It also needs a column, from a new step in
 * central/store/tables.h. Central stores running jobs by the order of these fields and by the
 * numbers of the two enums, so neither may change. */
extern const Field record_fields[];

json_t *record_to_json(const Record *record);
int record_from_json(const json_t *object, Record *record, Error *error);

/* The form that `cgquota jobs --json` shows: seconds, and the derived figures. */
json_t *record_to_view(const Record *record);

/* A lost job is not final, since a later agent may still find it. */
static inline bool record_is_final(const Record *record)
{
	return record->state == JOB_FINISHED && record->end_reason != END_LOST;
}

static inline Record record_as_lost(const Record *record)
{
	Record lost = *record;

	lost.state = JOB_FINISHED;
	lost.end_reason = END_LOST;
	return lost;
}

static inline uint64_t record_ended_usec(const Record *record)
{
	return record->started_usec + record->wall_usec;
}

/* Orders the records of one node by boot and attempt. */
int record_compare_attempts(const Record *a, const Record *b);

double record_allocated_core_seconds(const Record *record);

/* The larger of allocated and used core-seconds, times the factor. */
double record_charged_core_seconds(const Record *record);
