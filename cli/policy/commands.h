/* The commands that work on a policy file. They need no daemon of cgquota. */
#pragma once

#include "cli/policy/options.h"

int check_main(Usage *usage, int argc, char **argv, Error *error);
int quota_main(Usage *usage, int argc, char **argv, Error *error);
int explain_main(Usage *usage, int argc, char **argv, Error *error);
int simulate_main(Usage *usage, int argc, char **argv, Error *error);
int import_main(Usage *usage, int argc, char **argv, Error *error);
int export_htcondor_main(Usage *usage, int argc, char **argv, Error *error);
