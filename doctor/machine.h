/* Finds out which services this machine runs, and so which checks apply to it. */
#pragma once

#include "common/json.h"
#include "doctor/unit.h"

typedef struct CondorSetup {
	bool is_running;
	bool has_startd, has_schedd, has_negotiator;
	bool reads_drop_in; /* 99-cgquota.conf */
	Error error;        /* why its configuration cannot be read, or empty */
} CondorSetup;

typedef struct Machine {
	Unit agent, central, feed, condor;
	json_t *status; /* the agent's answer to GetStatus, or NULL */
	Error status_error;
	CondorSetup setup; /* zeroed unless HTCondor is in use here */

	bool is_node;
	bool is_central;
} Machine;

/* Fails only if systemd cannot be asked. The caller releases `status`. */
int machine_read(Machine *machine, Error *error);
