/* Defines the paths and messages that central and its clients share. See docs/interfaces.md. */
#pragma once

#include "protocol/record.h"

#define CENTRAL_SOCKET "/run/cgquota-central/socket"

#define PATH_REPORTS "/v1/reports"
#define PATH_USAGE "/v1/usage"
#define PATH_RECORDS "/v1/records"
#define PATH_SUMMARY "/v1/summary"
#define PATH_SET_ASIDE "/v1/set-aside"
#define PATH_STANDINGS "/v1/standings"
#define PATH_CHARGES "/v1/charges"
#define PATH_RESET "/v1/reset"
#define PATH_FACTOR "/v1/factor"
#define PATH_NODES "/v1/nodes"
#define PATH_FORGET "/v1/forget"
#define PATH_FEED "/v1/feed"

#define REPORT_RECORDS_MAX 1000
#define REPORT_BYTES_MAX ((size_t)8 << 20)
#define REPORT_INTERVAL_USEC (30 * USEC_PER_SEC)

/* The end of an open period. Every time in a record is before it. */
#define END_OF_TIME_USEC (UINT64_C(1) << 60)

/* From the start up to, and not including, the end. */
typedef struct Period {
	uint64_t since_usec;
	uint64_t until_usec;
} Period;

#define POLICY_DIGEST_SIZE 17

/* What a node says about itself in each report. */
typedef struct NodeStatus {
	char name[NAME_SIZE];
	char boot[BOOT_ID_SIZE];
	char version[32];
	char policy[POLICY_DIGEST_SIZE];
	char trouble[REASON_SIZE]; /* empty if the node enforces its policy and takes jobs */
	uint64_t cores;
	uint64_t jobs;
	uint64_t stray_seconds; /* CPU time that people have used outside any job */

	/* An agent of 0.2.0 sends none of the rest, which are then 0. */
	uint64_t unbilled;    /* records in its spool that central has refused */
	uint64_t uptime_usec; /* these three are read when the report is sent */
	uint64_t date_usec;
	uint64_t pool_usec; /* the pool's time, carried forward from central's last answer */
} NodeStatus;

extern const Field node_status_fields[];

/* Two dates that differ by less than this agree. Sending a report may take half as long. */
#define DATE_TOLERANCE_USEC (2 * USEC_PER_MINUTE)

#define SPOOL_ID_SIZE 33

/* The position of a report among the reports of its spool. Central keeps the last `sequence` that
 * it received without a gap. So both sides can tell what central lacks after a restore from a
 * backup. */
typedef struct SpoolStatus {
	char id[SPOOL_ID_SIZE];        /* random, and known only to the node and central */
	uint64_t sequence;             /* rises with each report, and is never used twice */
	uint64_t after;                /* the last sequence that the node counts as delivered */
	char after_boot[BOOT_ID_SIZE]; /* the boot that sent `after`; tells cloned spools apart */
	bool partial;                  /* the report may lack some running jobs */
	bool retry;                    /* central has refused these records before */
} SpoolStatus;

extern const Field spool_status_fields[];

/* An order to release a claim when its job ends. The time tells this claim from later claims of the
 * same slot. */
typedef struct Release {
	char slot[NAME_SIZE];
	uint64_t claimed; /* seconds since 1970 */
} Release;

#define RELEASES_MAX 10000

extern const Field release_fields[];

/* Leaves out an order that cannot be read. The caller frees the result. */
Release *releases_from_json(const json_t *list, size_t *count);
