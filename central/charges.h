/* Each user's decayed charge in each group, the users' factors, and the ranking. */
#pragma once

#include "central/call.h"
#include "central/packing.h"

/* What is left now of the charge that a job has with it. */
double charges_unsettled(const Call *call, const Attempt *job);

/* For a job that has finished. */
void charges_add(const Call *call, const char *group, const char *user, double core_seconds);

Handler get_charges, get_standings, post_factor;
