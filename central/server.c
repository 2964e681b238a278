#include "central/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/log.h"
#include "common/text.h"
#include "common/wire.h"

#define IDLE_TIMEOUT_SECONDS 60U

struct Server {
	struct MHD_Daemon *daemon;
	sd_event_source *activity;
	sd_event_source *timeout;
	const Route *routes;
	void *context;
};

struct Exchange {
	struct MHD_Connection *connection;
	const Route *route;
	FILE *upload;
	char *body;
	size_t length;
};

const char *exchange_parameter(const Exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *exchange_body(const Exchange *exchange, size_t *length)
{
	fflush(exchange->upload);
	*length = exchange->length;
	return exchange->body;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
			       const json_t *reply)
{
	char *text = json_to_text(reply);
	struct MHD_Response *response = allocated(
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
	enum MHD_Result result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static unsigned status_for(int code)
{
	switch (-code) {
	case EINVAL:
	case EBADMSG:
		return MHD_HTTP_BAD_REQUEST;
	case EPERM:
		return MHD_HTTP_FORBIDDEN;
	case ENOENT:
		return MHD_HTTP_NOT_FOUND;
	case ENODATA:
		return MHD_HTTP_LENGTH_REQUIRED;
	case E2BIG:
		return MHD_HTTP_CONTENT_TOO_LARGE;
	default:
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
}

static enum MHD_Result respond_failure(struct MHD_Connection *connection, int code,
				       const Error *error)
{
	AUTO_JSON json_t *reply = allocated(json_pack("{ss}", "error", error->text));

	if (status_for(code) == MHD_HTTP_INTERNAL_SERVER_ERROR)
		log_error("%s", error->text);
	return respond(connection, status_for(code), reply);
}

static bool peer_may_write(struct MHD_Connection *connection)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

/* Everything that can be refused is, before a byte of the body is read. */
static int screen(const Route *route, struct MHD_Connection *connection, Error *error)
{
	const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							 MHD_HTTP_HEADER_CONTENT_LENGTH);
	size_t most = route->writes ? REPORT_BYTES_MAX : 0;
	uint64_t bytes;

	if (route->writes && !peer_may_write(connection))
		return fail(error, -EPERM, "Only root may use %s", route->path);
	if (MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
					MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return fail(error, -ENODATA, "A body needs a Content-Length");
	if (length && !text_to_count(length, 0, most, &bytes))
		return fail(error, -E2BIG, "The body is over the limit of %zu bytes", most);
	return 0;
}

static enum MHD_Result begin_exchange(const Server *server, struct MHD_Connection *connection,
				      const char *method, const char *path, void **state)
{
	const Route *route = server->routes;
	Error error;

	while (route->path && !(text_equal(route->path, path) && text_equal(route->method, method)))
		route++;

	int r = route->path ? screen(route, connection, &error)
			    : fail(&error, -ENOENT, "There is no %.16s %.200s", method, path);
	if (r < 0)
		return respond_failure(connection, r, &error);

	Exchange *exchange = *state = NEW(Exchange, 1);
	exchange->connection = connection;
	exchange->route = route;
	exchange->upload = allocated(open_memstream(&exchange->body, &exchange->length));
	return MHD_YES;
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *piece, size_t *piece_size, void **state)
{
	AUTO_JSON json_t *reply = NULL;
	const Server *server = context;
	Exchange *exchange = *state;
	Error error;

	if (!exchange)
		return begin_exchange(server, connection, method, path, state);
	if (*piece_size > 0) {
		*piece_size -= fwrite(piece, 1, *piece_size, exchange->upload);
		return *piece_size == 0 ? MHD_YES : MHD_NO;
	}

	int r = exchange->route->answer(server->context, exchange, &reply, &error);
	return r < 0 ? respond_failure(connection, r, &error)
		     : respond(connection, MHD_HTTP_OK, reply);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	AUTO_FREE Exchange *exchange = TAKE(*state);

	if (exchange) {
		fclose(exchange->upload);
		free(exchange->body);
	}
}

static int serve(Server *server)
{
	MHD_UNSIGNED_LONG_LONG msec;

	MHD_run(server->daemon);
	if (MHD_get_timeout(server->daemon, &msec) != MHD_YES)
		return sd_event_source_set_enabled(server->timeout, SD_EVENT_OFF);

	sd_event_source_set_time_relative(server->timeout, msec * USEC_PER_MSEC);
	return sd_event_source_set_enabled(server->timeout, SD_EVENT_ONESHOT);
}

static int on_activity(sd_event_source *source, int fd, uint32_t events, void *server)
{
	return serve(server);
}

static int on_timeout(sd_event_source *source, uint64_t now, void *server)
{
	return serve(server);
}

static int listen_at(const char *path, Error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct stat status;

	if (snprintf(address.sun_path, sizeof(address.sun_path), "%s", path) >=
	    (int)sizeof(address.sun_path))
		return fail(error, -ENAMETOOLONG, "%s is too long for a Unix socket", path);

	/* Only a socket that nobody answers on is a leftover. */
	if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode)) {
		if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 ||
		    errno != ECONNREFUSED)
			return fail(error, -EADDRINUSE, "Another central listens on %s", path);
		unlink(path);
	}
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || chmod(path, 0666) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return fail_errno(error, -errno, "Cannot listen on %s", path);
	return take_fd(&fd);
}

int server_start(sd_event *loop, const char *socket_path, const Route *routes, void *context,
		 Server **server, Error *error)
{
	AUTO(server_stop) Server *started = NEW(Server, 1);

	*started = (Server){ .routes = routes, .context = context };
	int fd = listen_at(socket_path, error);
	if (fd < 0)
		return fd;

	started->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, on_request, started, MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_NOTIFY_COMPLETED,
		on_completed, NULL, MHD_OPTION_END);
	if (!started->daemon)
		return fail(error, -EIO, "Cannot start the HTTP server");

	int epoll_fd = MHD_get_daemon_info(started->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	int r = sd_event_add_io(loop, &started->activity, epoll_fd, EPOLLIN, on_activity, started);
	if (r >= 0)
		r = sd_event_add_time(loop, &started->timeout, CLOCK_MONOTONIC, 0, 1, on_timeout,
				      started);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	*server = TAKE(started);
	return 0;
}

void server_stop(Server *server)
{
	if (!server)
		return;
	sd_event_source_disable_unref(server->activity);
	sd_event_source_disable_unref(server->timeout);
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	free(server);
}
