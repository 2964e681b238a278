/* Keeps the agent connected to the system bus, on which users call it. No job waits for the bus. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-bus.h>

#include "common/error.h"

/* The D-Bus object that a connection serves. */
typedef struct BusObject {
	sd_event *loop;
	const sd_bus_vtable *vtable;
	void *context;
} BusObject;

int bus_object_serve(const BusObject *object, sd_bus *connection, int priority,
		     sd_bus_message_handler_t on_close, void *context);

typedef struct SystemBus SystemBus;

/* Connects whenever the bus is there. `object` must stay valid. */
int system_bus_open(const BusObject *object, SystemBus **bus, Error *error);

/* Blocks until the agent has its name on the bus, and gives up after a moment. */
void system_bus_wait_for_name(SystemBus *bus);

/* Counts an answer that may be large, on either kind of connection. Fails if it may not be sent. */
int system_bus_count_answer(SystemBus *bus, sd_bus_message *call, uid_t uid, size_t bytes,
			    Error *error);

/* Counts the text, and sends it as the answer. Returns what a method handler should return. */
int system_bus_reply_text(SystemBus *bus, sd_bus_message *call, uid_t uid, const char *text);

void system_bus_emit(SystemBus *bus, const char *signal);
