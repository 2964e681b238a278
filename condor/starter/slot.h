/* What the startd says of the slot that a starter was started for, and of its job. */
#pragma once

#include "condor/starter/handover.h"
#include "protocol/record.h"

/* A startd reads the drop-in's transform only when it starts. This lets its jobs end first. */
#define RESTART_STARTD "condor_restart -peaceful -startd"

typedef struct Slot {
	/* What no submitter can change. */
	const char *name;
	const char *job_id;
	const char *user;
	const char *uid_domain;
	uint64_t cpus;

	/* The job's requests. */
	char *accounting_group;
	bool nice;
	uint64_t wish_usec;
} Slot;

/* Changes the ads in place, and points into them. */
int slot_read(const Handover *handover, Slot *slot, Error *error);

void slot_clear(Slot *slot);
