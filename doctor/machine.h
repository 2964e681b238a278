/* The facts that several checks share, and what they say that this machine is for. */
#pragma once

#include "doctor/htcondor.h"
#include "doctor/unit.h"

typedef struct Machine {
	Unit agent, central, feed, condor;
	json_t *status; /* the agent's, or NULL */
	Error status_error;

	CondorSetup setup; /* empty unless HTCondor is in use here */
	Error setup_error;

	bool is_node;
	bool is_central;
} Machine;

/* Fails only if systemd cannot be asked. */
int machine_read(Machine *machine, Error *error);
void machine_clear(Machine *machine);
