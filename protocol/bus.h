/* Names the agent's D-Bus interface, and calls its methods. docs/interfaces.md lists them. */
#pragma once

#include <systemd/sd-bus.h>

#include "common/error.h"
#include "common/json.h"

#define AGENT_BUS_NAME "org.cgquota.Agent1"
#define AGENT_INTERFACE AGENT_BUS_NAME
#define AGENT_OBJECT "/org/cgquota/Agent1"

#define AGENT_FOLDER "/run/cgquotad"

/* Here root can call the same methods without the bus daemon. The path is public. */
#define AGENT_PRIVATE_SOCKET AGENT_FOLDER "/door"

/* The startd feed reads these JSON files (see os/live_file.h). The access file has the answer to
 * GetAccess. The slots file has `ready`, `holds[]`, `releases[]`, and an `access_version` that
 * changes with the access file. */
#define AGENT_SLOTS_FILE AGENT_FOLDER "/slots.json"
#define AGENT_ACCESS_FILE AGENT_FOLDER "/access.json"

/* The `error` of GetStatus starts with these words if jobs run outside the tree. */
#define AGENT_UNCONFINED_WORDS "HTCondor runs"

#define AGENT_ERROR_REFUSED AGENT_INTERFACE ".Refused"
#define AGENT_ERROR_TRY_AGAIN AGENT_INTERFACE ".TryAgain"
#define AGENT_ERROR_FAILED AGENT_INTERFACE ".Failed"

/* One entry of ListSlots: slot, scheduler's job, activation, group, admission time, runtime limit,
 * why the job must be held ("" if it need not be), and the reason in words. */
#define AGENT_SLOT_FIELDS "sststtss"

/* Handles one event of the connection, or waits for one. -ETIMEDOUT after that monotonic time. */
int bus_process_until(sd_bus *bus, uint64_t until_usec);

/* Longer than central's or a directory server's timeout, so that the agent can name the cause. */
#define AGENT_TIMEOUT_USEC (3 * USEC_PER_MINUTE)

/* Calls a method and waits for the answer. `reply` may be NULL. If `*bus` is NULL, it connects
 * first. Root uses the private socket, which no user can overload. Others use the system bus. */
int agent_call_within(uint64_t timeout_usec, sd_bus **bus, const char *method,
		      sd_bus_message **reply, Error *error, const char *types, ...);
#define agent_call(...) agent_call_within(AGENT_TIMEOUT_USEC, __VA_ARGS__)

/* Calls a method that answers with JSON, on a new connection. A NULL `view` ignores the answer. */
int agent_ask_within(uint64_t timeout_usec, const char *method, json_t **view, Error *error,
		     const char *types, ...);
#define agent_ask(...) agent_ask_within(AGENT_TIMEOUT_USEC, __VA_ARGS__)

/* Checks that users can reach the agent. So it uses the system bus, even for root. */
int agent_ping_on_bus(uint64_t timeout_usec, Error *error);
