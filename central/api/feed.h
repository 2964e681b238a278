/* Grants the lease that allows only one negotiator feed at a time, and takes that feed's orders. */
#pragma once

#include "central/handler/call.h"

Handler post_feed;
