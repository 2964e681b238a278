#include "central/server.h"

#include <errno.h>
#include <stdio.h>

#include "central/httpd.h"
#include "central/intake.h"
#include "central/routes.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/text.h"
#include "common/wire.h"

/* Long enough for a node to keep one connection, and so make one handshake. */
#define IDLE_TIMEOUT_SECONDS 90U
#define NETWORK_CONNECTIONS_MAX 120000U
#define LOCAL_CONNECTIONS_MAX 1000U
#define CONNECTIONS_PER_ADDRESS_MAX 20000U
#define CONNECTION_MEMORY ((size_t)16 << 10)

/* Beyond these, a client is told at once to come back later. */
#define READS_WAITING_MAX 64
#define BODY_BYTES_WAITING_MAX ((size_t)256 << 20)
#define BODY_BYTES_OF_ONE_PEER_MAX (2 * REPORT_BYTES_MAX)
#define PEER_BUCKETS 4096

struct Server {
	Httpd httpd;
	const Tls *tls;
	Desks *desks;
	Intake *intake;
	size_t body_bytes;                       /* of all open exchanges, as announced */
	size_t body_bytes_by_peer[PEER_BUCKETS]; /* by the hash of its name */
	bool stopping;
};

typedef struct Exchange {
	Server *server;
	struct MHD_Connection *connection;
	const Route *route;
	const Peer *peer;
	json_t *arguments;
	char *body;
	size_t length, received;

	int result;
	char *answer; /* NULL until the desk has it */
} Exchange;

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
	default:
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
}

static char *failure_to_text(const Error *error)
{
	AUTO_JSON json_t *reply = allocated(json_pack("{ss}", "error", error->text));

	return json_to_text(reply);
}

/* Takes the text. */
static enum MHD_Result respond(struct MHD_Connection *connection, int result, char *text)
{
	struct MHD_Response *response = allocated(
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
	enum MHD_Result queued = MHD_queue_response(connection, status_for(result), response);
	MHD_destroy_response(response);
	return queued;
}

static Desk *desk_for(const Server *server, const Route *route)
{
	return route_writes(route) ? &server->desks->writing : &server->desks->reading;
}

/* On the desk's thread. */
static void work_out_answer(void *context)
{
	Exchange *exchange = context;
	AUTO_JSON json_t *reply = NULL;
	Error error;
	int r = 0;

	if (!exchange->arguments)
		r = route_parse_body(exchange->body, exchange->length, &exchange->arguments,
				     &error);
	if (r >= 0)
		r = desk_answer(desk_for(exchange->server, exchange->route),
				exchange->route->handler,
				(Call){ exchange->arguments, exchange->peer,
					.now_usec = now_usec(CLOCK_REALTIME) },
				&reply, &error);
	if (status_for(r) == MHD_HTTP_SERVICE_UNAVAILABLE)
		log_error("%s", error.text);

	json_decref(TAKE(exchange->arguments));
	exchange->result = r;
	exchange->answer = r < 0 ? failure_to_text(&error) : json_to_text(reply);
}

static void resume_exchange(void *context)
{
	const Exchange *exchange = context;

	httpd_resume(&exchange->server->httpd, exchange->connection);
}

static void send_to_desk(Exchange *exchange)
{
	worker_submit(desk_for(exchange->server, exchange->route)->worker, work_out_answer,
		      resume_exchange, exchange);
}

static void on_report_done(void *context, json_t *taken)
{
	AUTO_JSON json_t *reply = taken;
	Exchange *exchange = context;

	if (!reply) {
		send_to_desk(exchange);
		return;
	}
	exchange->answer = json_to_text(reply);
	resume_exchange(exchange);
}

static const union MHD_ConnectionInfo *about(struct MHD_Connection *connection,
					     enum MHD_ConnectionInfoType what)
{
	return MHD_get_connection_info(connection, what);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Once for each connection. */
static int identify(const Server *server, struct MHD_Connection *connection, Peer *peer,
		    Error *error)
{
	struct ucred credentials;
	socklen_t size = sizeof(credentials);

	if (peer->label[0])
		return 0;
	if (server->tls)
		return tls_identify(
			server->tls,
			about(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session, peer,
			error);

	if (getsockopt(about(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, SOL_SOCKET,
		       SO_PEERCRED, &credentials, &size) < 0)
		return fail_errno(error, -errno, "Cannot tell who is calling");
	peer_from_credentials(peer, &credentials);
	return 0;
}

static size_t *body_bytes_of_peer(const Exchange *exchange)
{
	return &exchange->server->body_bytes_by_peer[hash_text(HASH_START, exchange->peer->label) %
						     PEER_BUCKETS];
}

static bool has_room(const Exchange *exchange, size_t length)
{
	const Server *server = exchange->server;

	if (!route_writes(exchange->route))
		return worker_backlog(server->desks->reading.worker) < READS_WAITING_MAX;
	return server->body_bytes + length <= BODY_BYTES_WAITING_MAX &&
	       *body_bytes_of_peer(exchange) + length <= BODY_BYTES_OF_ONE_PEER_MAX;
}

/* Everything that can be refused is, before a byte of the body is read. */
static int screen(Exchange *exchange, const char *method, const char *path, Error *error)
{
	const char *announced = header(exchange->connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
	const Route *route = exchange->route = route_find(path);
	Server *server = exchange->server;
	uint64_t length = 0;

	if (!route)
		return fail(error, -ENOENT, "There is no %.200s", path);

	const char *expected = route_writes(route) ? "POST" : "GET";
	size_t most = route_writes(route) ? REPORT_BYTES_MAX : 0;
	if (!text_equal(method, expected))
		return fail(error, -EOPNOTSUPP, "%s takes %s", path, expected);
	if (peer_require(exchange->peer, route->right, error) < 0)
		return -EPERM;
	if (header(exchange->connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return fail(error, -ENODATA, "A body needs a Content-Length");
	if (announced && !text_to_count(announced, 0, most, &length))
		return fail(error, -E2BIG, "The body is over the limit of %zu bytes", most);
	if (!has_room(exchange, length))
		return fail(error, -EAGAIN, "Too many requests are waiting. Try again.");

	exchange->length = length;
	server->body_bytes += length;
	*body_bytes_of_peer(exchange) += length;
	return 0;
}

static enum MHD_Result begin_exchange(Exchange *exchange, const char *method, const char *path)
{
	struct MHD_Connection *connection = exchange->connection;
	Peer *peer = about(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	Error error;

	exchange->peer = peer;
	int r = identify(exchange->server, connection, peer, &error);
	if (r >= 0)
		r = screen(exchange, method, path, &error);
	if (r == -EACCES || r == -EPERM)
		log_warning("Refusing %.16s %.200s. %s", method, path, error.text);
	if (r < 0)
		return respond(connection, r, failure_to_text(&error));

	exchange->body = allocated(malloc(exchange->length + 1));
	if (!route_writes(exchange->route))
		exchange->arguments = httpd_parameters(connection);
	return MHD_YES;
}

/* Called for the headers, for each piece of the body, at its end, and when the answer is ready. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *piece, size_t *piece_size, void **state)
{
	Exchange *exchange = *state;
	Server *server = context;

	server->httpd.quiet_runs = 0;
	if (!exchange) {
		exchange = *state = NEW(Exchange, 1);
		*exchange = (Exchange){ server, .connection = connection };
		return begin_exchange(exchange, method, path);
	}
	if (exchange->answer)
		return respond(connection, exchange->result, TAKE(exchange->answer));
	if (server->stopping || !exchange->body ||
	    *piece_size > exchange->length - exchange->received)
		return MHD_NO;

	if (*piece_size > 0) {
		memcpy(exchange->body + exchange->received, piece, *piece_size);
		exchange->received += *piece_size;
		*piece_size = 0;
		return MHD_YES;
	}

	MHD_suspend_connection(connection);
	if (exchange->route->right == RIGHT_REPORT)
		intake_submit(server->intake, exchange->body, exchange->length, exchange->peer,
			      exchange);
	else
		send_to_desk(exchange);
	return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	AUTO_FREE Exchange *exchange = TAKE(*state);

	if (!exchange)
		return;
	exchange->server->body_bytes -= exchange->length;
	if (exchange->length > 0)
		*body_bytes_of_peer(exchange) -= exchange->length;
	json_decref(exchange->arguments);
	free(exchange->body);
	free(exchange->answer);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **peer,
			  enum MHD_ConnectionNotificationCode code)
{
	const Server *server = context;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		peer_clear(*peer);
		free(*peer);
		return;
	}
	*peer = NEW(Peer, 1);
	if (server->tls)
		tls_prepare(server->tls,
			    about(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
}

static struct MHD_Daemon *start_daemon(Server *server, int listener)
{
	bool tls = server->tls;

	/* clang-format off */
	return MHD_start_daemon(HTTPD_FLAGS | (tls ? MHD_USE_TLS : 0),
		0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS,
		MHD_OPTION_CONNECTION_LIMIT, tls ? NETWORK_CONNECTIONS_MAX : LOCAL_CONNECTIONS_MAX,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
		/* Without TLS the list ends here. */
		tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, tls_offer_nothing,
		MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2",
		MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_PER_ADDRESS_MAX,
		MHD_OPTION_END);
	/* clang-format on */
}

int server_start(sd_event *loop, int listener, const Tls *tls, Desks *desks, Server **server,
		 Error *error)
{
	AUTO(server_stop) Server *started = NEW(Server, 1);

	*started = (Server){ .tls = tls, .desks = desks };
	int r = intake_start(loop, &desks->writing, on_report_done, &started->intake, error);
	if (r >= 0)
		r = httpd_attach(&started->httpd, loop, start_daemon(started, listener), error);
	if (r < 0)
		return r;

	*server = TAKE(started);
	return 0;
}

void server_stop(Server *server)
{
	if (!server)
		return;

	server->stopping = true;
	intake_stop(server->intake);
	worker_drain(server->desks->reading.worker);
	worker_drain(server->desks->writing.worker);
	httpd_clear(&server->httpd);
	free(server);
}
