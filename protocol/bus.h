/* The agent's D-Bus names, and the client side of a call. docs/interfaces.md lists the methods. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"
#include "common/json.h"

#define AGENT_BUS_NAME "org.cgquota.Agent1"
#define AGENT_INTERFACE AGENT_BUS_NAME
#define AGENT_OBJECT "/org/cgquota/Agent1"

#define AGENT_FOLDER "/run/cgquotad"

/* Where root can call the same methods without the bus daemon. */
#define AGENT_PRIVATE_SOCKET AGENT_FOLDER "/door"

/* Live files of JSON, for the startd feed. The first has `ready`, `holds[]`, `releases[]`, and an
 * `access_version` that changes with the second, which has the answer to GetAccess. */
#define AGENT_SLOTS_FILE AGENT_FOLDER "/slots.json"
#define AGENT_ACCESS_FILE AGENT_FOLDER "/access.json"

#define AGENT_ERROR_REFUSED AGENT_INTERFACE ".Refused"
#define AGENT_ERROR_TRY_AGAIN AGENT_INTERFACE ".TryAgain"
#define AGENT_ERROR_FAILED AGENT_INTERFACE ".Failed"

/* One entry of ListSlots: slot, scheduler's job, activation, group, admission time, runtime limit,
 * why the job must be held ("" if it need not be), and the reason in words. */
#define AGENT_SLOT_FIELDS "sststtss"

/* Handles one event of the connection, or waits for one. -ETIMEDOUT after that monotonic time. */
int bus_process_until(sd_bus *bus, uint64_t until_usec);

/* Each calls a method of the agent and waits for the answer. Root's calls go to the door, which
 * no user can fill, and others' to the system bus. */

/* Opens `*bus` if it is NULL. `reply` may be NULL. */
int agent_call(sd_bus **bus, const char *method, sd_bus_message **reply, Error *error,
	       const char *types, ...);

/* On a connection of its own, for a method that answers with JSON, or with nothing if `view` is
 * NULL. */
int agent_ask(const char *method, json_t **view, Error *error, const char *types, ...);

/* Whether users can reach the agent. This goes to the system bus for root too. */
int agent_ping_on_bus(uint64_t timeout_usec, Error *error);

/* As agent_ask, for a caller that would rather report an agent that hangs than wait for it. */
int agent_ask_within(uint64_t timeout_usec, const char *method, json_t **view, Error *error,
		     const char *types, ...);
