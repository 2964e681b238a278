#include "central/http/server.h"

#include <errno.h>
#include <gnutls/abstract.h>
#include <limits.h>
#include <microhttpd.h>

#include "common/log.h"
#include "common/text.h"

/* libmicrohttpd asks to be run again at once for as long as any client is halfway through its
 * handshake. Without a pause after this many runs, one slow client would keep a core busy. */
#define IDLE_RUNS_MAX 16

/* By default, TCP buffers megabytes of a reply that nobody reads. Linux doubles this figure. */
#define SEND_BUFFER_BYTES (128 << 10)

static unsigned status_for(int result)
{
	switch (-result) {
	case 0:
		return MHD_HTTP_OK;
	case EINVAL:
	case EBADMSG:
		return MHD_HTTP_BAD_REQUEST;
	case EACCES:
		return MHD_HTTP_UNAUTHORIZED;
	case EPERM:
		return MHD_HTTP_FORBIDDEN;
	case ENOENT:
		return MHD_HTTP_NOT_FOUND;
	case EOPNOTSUPP:
		return MHD_HTTP_METHOD_NOT_ALLOWED;
	case EBUSY:
		return MHD_HTTP_CONFLICT;
	case ENODATA:
		return MHD_HTTP_LENGTH_REQUIRED;
	case E2BIG:
		return MHD_HTTP_CONTENT_TOO_LARGE;
	case EHOSTUNREACH:
		return MHD_HTTP_MISDIRECTED_REQUEST;
	default:
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
}

void http_set_reply(HttpRequest *request, const char *type, const char *text)
{
	request->reply_type = type;
	request->reply = string_copy(text);
}

void http_set_json_reply(HttpRequest *request, const json_t *reply)
{
	request->reply_type = "application/json";
	request->reply = json_to_text(reply);
}

void http_set_failure(HttpRequest *request, int code, const Error *error)
{
	request->result = code;
	http_set_reply(request, "text/plain; charset=utf-8", error->text);
}

static enum MHD_Result send_reply(HttpRequest *request)
{
	const HttpService *service = request->connection->server->service;

	if (request->result < 0 && service->has_json_errors) {
		AUTO_FREE char *text = request->reply;
		AUTO_JSON json_t *reply = allocated(json_pack("{ss}", "error", text));

		http_set_json_reply(request, reply);
	}

	size_t length = strlen(request->reply);
	struct MHD_Response *response = allocated(MHD_create_response_from_buffer(
		length, TAKE(request->reply), MHD_RESPMEM_MUST_FREE));
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, request->reply_type);
	for (size_t i = 0; i < service->header_count; i++)
		MHD_add_response_header(response, service->headers[i][0], service->headers[i][1]);

	enum MHD_Result queued = MHD_queue_response(request->connection->handle,
						    status_for(request->result), response);
	MHD_destroy_response(response);
	return queued;
}

void http_suspend(HttpRequest *request)
{
	request->is_suspended = true;
	MHD_suspend_connection(request->connection->handle);
}

/* This only schedules a run of the daemon, so the daemon's own callbacks may call it. */
void http_resume(HttpRequest *request)
{
	HttpConnection *connection = request->connection;

	if (status_for(request->result) == MHD_HTTP_SERVICE_UNAVAILABLE)
		client_log(&connection->client, LOG_ERR, "%s", request->reply);
	MHD_resume_connection(connection->handle);
	sd_event_source_set_enabled(connection->server->resumption, SD_EVENT_ONESHOT);
}

static void do_work(void *context)
{
	HttpRequest *request = context;
	Error error;

	int r = request->work(request->connection->server->context, request, &error);
	if (r < 0)
		http_set_failure(request, r, &error);
	request->read.reply_bytes = strlen(request->reply);
}

static void on_work_done(void *request)
{
	http_resume(request);
}

void http_run(HttpRequest *request, Worker *worker, HttpStep *work)
{
	request->work = work;
	http_suspend(request);
	worker_submit(worker, do_work, on_work_done, request);
}

static enum MHD_Result take_parameter(void *parameters, enum MHD_ValueKind kind, const char *key,
				      const char *value)
{
	json_object_set_new_nocheck(parameters, key, json_string_nocheck(value ? value : ""));
	return MHD_YES;
}

int http_run_read(HttpRequest *request, ReadQueue *queue, HttpStep *work, Error *error)
{
	HttpConnection *connection = request->connection;

	request->parameters = allocated(json_object());
	MHD_get_connection_values(connection->handle, MHD_GET_ARGUMENT_KIND, take_parameter,
				  request->parameters);
	request->work = work;
	request->read = (Read){ &connection->client, do_work, on_work_done, .context = request };
	int r = read_submit(queue, &request->read, error);
	if (r >= 0)
		http_suspend(request);
	return r;
}

const char *http_header(const HttpRequest *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection->handle, MHD_HEADER_KIND, name);
}

int http_accept_body(HttpRequest *request, size_t max_bytes, Error *error)
{
	const char *announced = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
	uint64_t length = 0;

	if (http_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return fail(error, -ENODATA,
			    "A request with a body must have a Content-Length header");
	if (announced && !text_to_count(announced, 0, max_bytes, &length))
		return fail(error, -E2BIG, "The body is over the limit of %zu bytes", max_bytes);

	int r = client_reserve_body(&request->connection->client, length, &request->reservation,
				    error);
	if (r < 0)
		return r;

	request->length = length;
	request->body = allocated(malloc(length + 1));
	return 0;
}

static enum MHD_Result run_step(HttpRequest *request, HttpStep *step)
{
	HttpConnection *connection = request->connection;
	Error error;

	int r = step(connection->server->context, request, &error);
	if (r == -EACCES || r == -EPERM)
		client_log(&connection->client, LOG_WARNING, "Refusing %.16s %.200s. %s",
			   request->method, request->path, error.text);
	if (r < 0)
		http_set_failure(request, r, &error);
	/* Once the request is suspended, its reply belongs to another thread. */
	return !request->is_suspended && request->reply ? send_reply(request) : MHD_YES;
}

/* Called for the headers, for each piece of the body, at the body's end, and after a resume. */
static enum MHD_Result on_progress(void *context, struct MHD_Connection *handle, const char *path,
				   const char *method, const char *version, const char *piece,
				   size_t *piece_size, void **state)
{
	HttpConnection *connection =
		MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	HttpRequest *request = *state;
	HttpServer *server = context;

	if (!connection->client.owner)
		return MHD_NO;
	server->idle_runs = 0;
	if (!request) {
		client_touch(&connection->client);
		request = *state = NEW(HttpRequest, 1);
		*request = (HttpRequest){ connection, method, .path = path };
		return run_step(request, server->service->on_headers);
	}
	if (request->reply)
		return send_reply(request);
	if (server->is_stopping || request->result < 0 ||
	    *piece_size > request->length - request->received)
		return MHD_NO;
	if (*piece_size == 0)
		return run_step(request, server->service->on_request);

	memcpy(request->body + request->received, piece, *piece_size);
	request->received += *piece_size;
	*piece_size = 0;
	return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *handle, void **state,
			 enum MHD_RequestTerminationCode code)
{
	AUTO_FREE HttpRequest *request = TAKE(*state);

	if (!request)
		return;
	client_release_body(&request->reservation);
	read_finish(&request->read);
	json_decref(request->parameters);
	free(request->body);
	free(request->reply);
}

static void on_connection(void *context, struct MHD_Connection *handle, void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	HttpConnection *connection = *state;
	HttpServer *server = context;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		client_leave(&connection->client);
		identity_unref(connection->tls.identity);
		peer_clear(&connection->peer);
		free(connection);
		return;
	}

	int fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));
	connection = *state = NEW(HttpConnection, 1);
	*connection = (HttpConnection){ server, handle, .client.fd = fd };
	if (server->tls)
		tls_prepare(server->tls,
			    MHD_get_connection_info(handle, MHD_CONNECTION_INFO_GNUTLS_SESSION)
				    ->tls_session,
			    &connection->tls);
	server->service->on_connection(server->context, connection);
}

static int run_daemon(HttpServer *server)
{
	MHD_UNSIGNED_LONG_LONG msec;

	MHD_run(server->daemon);
	if (MHD_get_timeout(server->daemon, &msec) != MHD_YES)
		return sd_event_source_set_enabled(server->timeout, SD_EVENT_OFF);

	if (msec == 0 && ++server->idle_runs == IDLE_RUNS_MAX) {
		server->idle_runs = 0;
		msec = 1;
	}
	sd_event_source_set_time_relative(server->timeout, msec * USEC_PER_MSEC);
	return sd_event_source_set_enabled(server->timeout, SD_EVENT_ONESHOT);
}

static int on_activity(sd_event_source *source, int fd, uint32_t events, void *server)
{
	return run_daemon(server);
}

static int on_timeout(sd_event_source *source, uint64_t now, void *server)
{
	return run_daemon(server);
}

static int on_resumption(sd_event_source *source, void *server)
{
	return run_daemon(server);
}

/* libmicrohttpd does not start without a source of certificates. It never uses this one, because
 * tls_prepare gives each connection the current certificate. */
static int offer_no_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
				int count, const gnutls_pk_algorithm_t *algorithms,
				int algorithm_count, gnutls_pcert_st **chain, unsigned *length,
				gnutls_privkey_t *key)
{
	return -1;
}

int http_server_start(HttpServer *server, sd_event *loop, int listener, const TlsFiles *tls,
		      const HttpService *service, void *context, Error *error)
{
	*server = (HttpServer){ service, context, .tls = tls };
	/* clang-format off */
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0),
		0, NULL, NULL, on_progress, server,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_TIMEOUT, service->idle_timeout_seconds,
		/* At this limit it would accept nobody. The client pools set the real limits. */
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, service->connection_bytes,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
		/* Without TLS the list ends here. */
		tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, offer_no_certificate,
		MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2",
		MHD_OPTION_END);
	/* clang-format on */
	if (!server->daemon)
		return fail(error, -EIO, "Cannot start the HTTP server");

	int epoll_fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	int r = sd_event_add_io(loop, &server->activity, epoll_fd, EPOLLIN, on_activity, server);
	if (r >= 0)
		r = sd_event_add_time(loop, &server->timeout, CLOCK_MONOTONIC, 0, 1, on_timeout,
				      server);
	if (r >= 0)
		r = sd_event_add_defer(loop, &server->resumption, on_resumption, server);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void http_server_stop(HttpServer *server)
{
	sd_event_source_disable_unref(server->activity);
	sd_event_source_disable_unref(server->timeout);
	sd_event_source_disable_unref(server->resumption);
	if (!server->daemon)
		return;

	server->is_stopping = true;
	MHD_run(server->daemon);
	MHD_stop_daemon(server->daemon);
}
