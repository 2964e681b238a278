/* Forgets charges: those that are settled, and those that running jobs have with them. */
#pragma once

#include "central/handler/call.h"

Handler post_reset;
