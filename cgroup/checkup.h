/* The doctor's look at cgroupfs. */
#pragma once

#include "common/checkup.h"

void check_cgroups(Checkup *checkup);
