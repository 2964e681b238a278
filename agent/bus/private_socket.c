#include "agent/bus/private_socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-id128.h>

#include "common/log.h"
#include "protocol/bus.h"

/* A call that still waits for its answer has a reference of its own. */
static int on_hangup(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	sd_bus_close_unref(sd_bus_message_get_bus(signal));
	return 1;
}

/* Takes `*connection` once the bus has it. */
static int serve(const BusObject *object, int *connection)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;
	sd_id128_t id;

	int r = sd_id128_get_boot(&id);
	if (r >= 0)
		r = sd_bus_new(&bus);
	if (r >= 0)
		r = sd_bus_set_fd(bus, *connection, *connection);
	if (r < 0)
		return r;

	take_fd(connection);
	r = sd_bus_set_server(bus, true, id);
	if (r >= 0)
		r = bus_object_serve(object, bus, SD_EVENT_PRIORITY_NORMAL, on_hangup, NULL);
	if (r >= 0)
		r = sd_bus_start(bus);
	if (r >= 0)
		bus = NULL;
	return r;
}

static int on_connection(sd_event_source *source, int listener, uint32_t events, void *object)
{
	AUTO_CLOSE int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	int r = connection < 0 ? -errno : serve(object, &connection);
	if (r < 0 && r != -EAGAIN)
		log_errno(r, "Cannot accept a connection on " AGENT_PRIVATE_SOCKET);
	return 0;
}

int private_socket_open(BusObject *object, Error *error)
{
	const struct sockaddr_un address = { AF_UNIX, AGENT_PRIVATE_SOCKET };
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	/* No one can connect before listen(). */
	unlink(AGENT_PRIVATE_SOCKET);
	if (listener < 0 ||
	    bind(listener, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(AGENT_PRIVATE_SOCKET, 0600) < 0 || listen(listener, SOMAXCONN) < 0)
		return fail_errno(error, -errno, "Cannot listen on " AGENT_PRIVATE_SOCKET);

	int r = sd_event_add_io(object->loop, NULL, take_fd(&listener), EPOLLIN, on_connection,
				object);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}
