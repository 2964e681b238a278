#include "central/http/server.h"

#include <errno.h>

#include "common/duration.h"

/* libmicrohttpd asks to be run again at once for as long as any client is halfway through its
 * handshake. Without a pause now and then, one slow client would keep a core busy. */
#define QUIET_RUNS_MAX 16

/* Left alone, TCP takes megabytes of a reply that nobody reads. Linux doubles this figure. */
#define SEND_BUFFER_BYTES (128 << 10)

static int serve(Httpd *httpd)
{
	MHD_UNSIGNED_LONG_LONG msec;

	MHD_run(httpd->daemon);
	if (MHD_get_timeout(httpd->daemon, &msec) != MHD_YES)
		return sd_event_source_set_enabled(httpd->timeout, SD_EVENT_OFF);

	if (msec == 0 && ++httpd->quiet_runs == QUIET_RUNS_MAX) {
		httpd->quiet_runs = 0;
		msec = 1;
	}
	sd_event_source_set_time_relative(httpd->timeout, msec * USEC_PER_MSEC);
	return sd_event_source_set_enabled(httpd->timeout, SD_EVENT_ONESHOT);
}

static int on_activity(sd_event_source *source, int fd, uint32_t events, void *httpd)
{
	return serve(httpd);
}

static int on_timeout(sd_event_source *source, uint64_t now, void *httpd)
{
	return serve(httpd);
}

static int on_resumption(sd_event_source *source, void *httpd)
{
	return serve(httpd);
}

int httpd_attach(Httpd *httpd, sd_event *loop, struct MHD_Daemon *daemon, Error *error)
{
	*httpd = (Httpd){ .daemon = daemon };
	if (!daemon)
		return fail(error, -EIO, "Cannot start the HTTP server");

	int epoll_fd = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	int r = sd_event_add_io(loop, &httpd->activity, epoll_fd, EPOLLIN, on_activity, httpd);
	if (r >= 0)
		r = sd_event_add_time(loop, &httpd->timeout, CLOCK_MONOTONIC, 0, 1, on_timeout,
				      httpd);
	if (r >= 0)
		r = sd_event_add_defer(loop, &httpd->resumption, on_resumption, httpd);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void httpd_resume(Httpd *httpd, struct MHD_Connection *connection)
{
	MHD_resume_connection(connection);
	sd_event_source_set_enabled(httpd->resumption, SD_EVENT_ONESHOT);
}

int httpd_prepare_socket(struct MHD_Connection *connection)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));
	return fd;
}

void *httpd_socket_context(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static enum MHD_Result take_parameter(void *arguments, enum MHD_ValueKind kind, const char *key,
				      const char *value)
{
	json_object_set_new_nocheck(arguments, key, json_string_nocheck(value ? value : ""));
	return MHD_YES;
}

json_t *httpd_parameters(struct MHD_Connection *connection)
{
	json_t *arguments = allocated(json_object());

	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, arguments);
	return arguments;
}

void httpd_clear(Httpd *httpd)
{
	sd_event_source_disable_unref(httpd->activity);
	sd_event_source_disable_unref(httpd->timeout);
	sd_event_source_disable_unref(httpd->resumption);
	if (!httpd->daemon)
		return;

	MHD_run(httpd->daemon);
	MHD_stop_daemon(httpd->daemon);
}
