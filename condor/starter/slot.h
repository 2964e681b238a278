/* Reads from the startd's ads which slot this starter is for, and what its job asks for. */
#pragma once

#include "condor/starter/handover.h"
#include "protocol/record.h"

/* A startd reads the drop-in's transform only when it starts. This restart waits for its jobs. */
#define RESTART_STARTD "condor_restart -peaceful -startd"

typedef struct Slot {
	/* No submitter can change these. */
	char *name;
	char *job_id;
	char *user;
	char *uid_domain;
	uint64_t cpus;

	/* The job's requests. */
	char *accounting_group;
	bool nice;
	uint64_t max_runtime_usec;
} Slot;

/* Call slot_clear afterwards, also after a failure. */
int slot_read(const Handover *handover, Slot *slot, Error *error);

void slot_clear(Slot *slot);
