/* Totals by group, user or node over any period. */
#pragma once

#include "central/handler/call.h"

/* A job counts with the part of its time that lies in the period. */
Handler get_usage;
