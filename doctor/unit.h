/* Reads the state of a service from systemd, and checks that the service runs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "doctor/findings.h"

typedef struct Unit {
	const char *name;
	bool installed, masked, enabled;
	bool active;
	bool stopped; /* it is not running, has not failed, and is not about to start */
	uint32_t pid;
	Error status; /* the last STATUS= text that it sent to systemd */
} Unit;

int unit_read(const char *name, Unit *unit, Error *error);

/* Whether the admin wants the service to run on this machine. */
static inline bool unit_is_wanted(const Unit *unit)
{
	return unit->enabled || !unit->stopped;
}

/* Checks a service that this machine needs. */
void check_unit(Findings *findings, const Unit *unit);
