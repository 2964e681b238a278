/* The two ways into the tree: the bus methods AdmitCommand and AdmitSlot. */
#pragma once

#include <systemd/sd-bus.h>

int admit_command(sd_bus_message *call, void *agent, sd_bus_error *unused);
int admit_slot(sd_bus_message *call, void *agent, sd_bus_error *unused);
