/* The checks of `cgquota doctor`. Each adds the findings of its topic. */
#pragma once

#include "doctor/machine.h"
#include "protocol/site.h"

void check_cgroups(Findings *findings);
void check_bpf(Findings *findings, bool agent_is_up);
void check_policy(Findings *findings, const Machine *machine);
void check_agent(Findings *findings, const Machine *machine);
void check_certificates(Findings *findings, const Machine *machine, const Site *site);
void check_central(Findings *findings, const Machine *machine, const Site *site);

/* Runs the checks below for the HTCondor daemons that this machine has. */
void check_htcondor(Findings *findings, const Machine *machine);
void check_startd(Findings *findings, const Machine *machine);
void check_release_rules(Findings *findings);

/* A part of check_startd. `changed` has the names of the knobs that the site has set. */
void check_hold_rules(Findings *findings, const json_t *changed);

/* The start of a fix that makes HTCondor read one of cgquota's configuration files. */
#define LINK_INTO_CONFIG(file) "ln -s " DATADIR "/" file " /etc/condor/config.d/ && "
