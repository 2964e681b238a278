/* The commands for the whole pool. They get their data from central. */
#pragma once

#include "common/error.h"
#include "os/options.h"

int usage_main(Usage *usage, int argc, char **argv, Error *error);
int prio_main(Usage *usage, int argc, char **argv, Error *error);
int nodes_main(Usage *usage, int argc, char **argv, Error *error);
int backup_main(Usage *usage, int argc, char **argv, Error *error);
int export_apel_main(Usage *usage, int argc, char **argv, Error *error);
