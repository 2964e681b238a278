/* The doctor's look at HTCondor: whether it is wired to cgquota, and whether anything in its
 * configuration would delay or lose a hold. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "common/json.h"
#include "doctor/checkup.h"

typedef struct CondorSetup {
	json_t *knobs; /* as the startd sees them */
	bool has_startd, has_schedd, has_negotiator;
	bool wired; /* the execute node's drop-in is read */
} CondorSetup;

/* -ENOENT on a machine without HTCondor. */
int condor_setup_read(CondorSetup *setup, Error *error);
void condor_setup_clear(CondorSetup *setup);

bool condor_is_running(void);

void check_startd(Checkup *checkup, const CondorSetup *setup);
void check_schedd(Checkup *checkup);
void check_negotiator(Checkup *checkup, bool feed_is_up);
