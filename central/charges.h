/* Each user's decayed charge in each group, the admin's changes to it, and the ranking. */
#pragma once

#include "central/call.h"

void charges_add(const Call *call, const char *group, const char *user, double core_seconds);

Handler get_charges, get_standings, post_reset, post_factor;
