/* What the startd says of the slot that a starter was started for. */
#pragma once

#include "common/record.h"

typedef struct Slot {
	/* The startd's own knowledge. */
	const char *name;
	const char *job_id;
	uint64_t job_start;
	const char *remote_user;
	const char *uid_domain;
	uint64_t cpus;

	/* The job's requests. */
	const char *accounting_group;
	bool nice;
	uint64_t wish_usec;

	json_t *ads; /* owns the texts */
} Slot;

/* The slot's short name, such as "slot1_2", from the starter's arguments. NULL if there is none. */
const char *slot_name_in_arguments(char *const *argv);

/* Asks the startd that started this process. */
int slot_query(const char *short_name, Slot *slot, Error *error);

/* Reads what `condor_status -json` prints for one slot, which it may change in place. */
int slot_parse(char *text, Slot *slot, Error *error);

void slot_clear(Slot *slot);
