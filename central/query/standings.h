/* Each user's decayed charge in each group, the users' factors, and the ranking. */
#pragma once

#include "central/store/half_lives.h"
#include "central/store/packing.h"
#include "central/store/totals.h"

/* What is left now of the charge that a job has with it, and when it last ran, by group and user.
 */
TallyLine charges_line_of(const Attempt *job, const HalfLives *half_lives, uint64_t now_usec);

/* For a sum of such lines, of jobs that have finished. */
void charges_add(const Call *call, const TallyLine *line);

Handler get_charges, get_standings, post_factor;
