/* The topics that are cgquota's own. Those of cgroupfs, BPF and HTCondor are in their folders. */
#pragma once

#include "doctor/machine.h"
#include "protocol/site.h"

void check_policy(Checkup *checkup, const Machine *machine);
void check_agent(Checkup *checkup, const Machine *machine);
void check_central(Checkup *checkup, const Machine *machine, const Site *site);
void check_certificates(Checkup *checkup, const Machine *machine, const Site *site);
