/* What systemd says of a service. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "doctor/checkup.h"

typedef struct Unit {
	const char *name;
	bool installed, masked, enabled;
	bool active;
	bool stopped; /* it is not running, has not failed, and is not about to start */
	uint32_t pid;
	uint64_t started_usec; /* since 1970 */
	Error status;          /* its own last word */
} Unit;

int unit_read(const char *name, Unit *unit, Error *error);

/* Whether the admin means it to run on this machine. */
static inline bool unit_is_wanted(const Unit *unit)
{
	return unit->enabled || !unit->stopped;
}

/* For a service that this machine needs. */
void check_unit(Checkup *checkup, const Unit *unit);
