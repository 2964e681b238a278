/* The records themselves, for people and for accounting systems. */
#pragma once

#include "central/handler/call.h"

/* A page of the records that ran in a period, in the order of their starts. */
Handler get_records;

/* The jobs that ended in a period, in whole seconds, summed by group and number of cpus. */
Handler get_summary;
