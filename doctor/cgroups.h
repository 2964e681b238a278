/* The doctor's look at cgroupfs. */
#pragma once

#include "doctor/checkup.h"

void check_cgroups(Checkup *checkup);
