/* cgquota top: shows what the groups and jobs of this node use, live or once. */
#pragma once

#include "common/error.h"
#include "os/options.h"

int top_main(Usage *usage, int argc, char **argv, Error *error);
