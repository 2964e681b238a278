/* What a pool's collector and schedds say of who holds and wants what. */
#pragma once

#include "common/json.h"
#include "policy/rank/release.h"

/* A name that the negotiator keeps a priority for, and a party whose jobs go by it. */
typedef struct Alias {
	const char *submitter;
	const Party *party;
} Alias;

typedef struct Survey {
	const Policy *policy;
	double pool_cores;
	Party **parties;
	size_t party_count;
	Claim *claims;
	size_t claim_count;
	Want *wants;
	size_t want_count;
	Alias *aliases;
	size_t alias_count;
	const char *schedd; /* one that has idle jobs, or NULL */
	bool has_newcomer;  /* some were left out, as the collector lacks their submitter */

	json_t *room;    /* by slot: [cpus, memory, disk] with what its machine has free */
	json_t *holders; /* by slot: its RemoteUser */
	json_t *texts;   /* owns the strings above */
} Survey;

/* If no job is idle, it looks no further and finds nobody. */
int survey_take(const Policy *policy, Survey *survey, Error *error);
void survey_clear(Survey *survey);
