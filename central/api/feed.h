/* Central's side of the negotiator feed: the lease that keeps it to one, and its orders to nodes.
 */
#pragma once

#include "central/handler/call.h"

Handler post_feed;

/* Adds "feed" to the reply, and waits. */
int feed_add_status(const Call *call, json_t *reply, Error *error);

/* Appends the releases for the machine that the slot is on. */
void feed_find_releases(const Call *call, const char *slot, json_t *releases);

/* What follows the last @ in a slot's name. */
const char *slot_host(const char *slot);
