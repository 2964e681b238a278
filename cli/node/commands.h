/* The commands for this node. All but `doctor` call its agent. */
#pragma once

#include "common/error.h"
#include "os/options.h"

int run_main(Usage *usage, int argc, char **argv, Error *error);
int jobs_main(Usage *usage, int argc, char **argv, Error *error);
int top_main(Usage *usage, int argc, char **argv, Error *error); /* in cli/top/ */
int time_left_main(Usage *usage, int argc, char **argv, Error *error);
int status_main(Usage *usage, int argc, char **argv, Error *error);
int doctor_main(Usage *usage, int argc, char **argv, Error *error);
int strays_main(Usage *usage, int argc, char **argv, Error *error);

/* These are for root. */
int reload_main(Usage *usage, int argc, char **argv, Error *error);
int flush_main(Usage *usage, int argc, char **argv, Error *error);
int extend_main(Usage *usage, int argc, char **argv, Error *error);
int kill_main(Usage *usage, int argc, char **argv, Error *error);
int pause_main(Usage *usage, int argc, char **argv, Error *error);
int resume_main(Usage *usage, int argc, char **argv, Error *error);
