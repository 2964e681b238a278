/* Handles the methods AdmitCommand and AdmitSlot, which are the only ways to start a job. */
#pragma once

#include <systemd/sd-bus.h>

#include "agent/node/node.h"

typedef struct Admitter {
	Node *node;
	Worker *nss; /* NSS may hang, so it is asked on a thread. */
} Admitter;

int admit_command(sd_bus_message *call, void *admitter, sd_bus_error *unused);
int admit_slot(sd_bus_message *call, void *admitter, sd_bus_error *unused);
