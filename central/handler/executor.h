/* Where requests are answered: a thread with its own connection to the store and its own policy.
 * Central has one for writing and two for reading, so that no query holds up the nodes' reports. */
#pragma once

#include "central/handler/call.h"
#include "central/handler/pool_clock.h"
#include "os/worker.h"
#include "policy/loader/follow.h"

typedef struct Desk {
	bool writes;
	Worker *worker;
	Sql *sql;
	FollowedPolicy policy;
	Clock *clock;            /* shared with the other desks */
	uint64_t half_life_usec; /* as it last stored it; 0 if it has not */
} Desk;

void desk_clear(Desk *desk);

/* Stores the policy's half-life if the store has another. It is for the writing desk's thread. */
void desk_store_half_life(Desk *desk);

/* Both are for the desk's thread. The caller gives the call's arguments and peer. The first
 * completes the call and begins its transaction, which the caller ends. */
Call desk_begin(Desk *desk, Call call);
int desk_answer(Desk *desk, Handler *handler, Call call, json_t **reply, Error *error);
