#include "central/api/server.h"

#include <errno.h>
#include <stdio.h>

#include "central/api/routes.h"
#include "central/http/listen.h"
#include "central/http/origin.h"
#include "central/http/read_queue.h"
#include "central/http/server.h"
#include "central/ingest/queue.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/text.h"
#include "protocol/wire.h"

/* Long enough for a node to keep one connection, and so make one handshake. */
#define IDLE_TIMEOUT_SECONDS 90U
/* More than for other owners, since many nodes behind one address may connect at once. */
#define HANDSHAKES_PER_OWNER_MAX 256U
#define CONNECTION_MEMORY ((size_t)16 << 10)

/* Beyond these, a client is told at once to come back later. */
#define BODY_BYTES_WAITING_MAX ((size_t)256 << 20)
#define BODY_BYTES_OF_ONE_PEER_MAX (2 * REPORT_BYTES_MAX)
#define PEER_BUCKETS 4096

typedef struct Listener {
	Server *server;
	Httpd httpd;
} Listener;

struct Server {
	Listener listener;
	Listener admin_listener; /* only beside a Unix socket */
	const Tls *tls;
	Desks *desks;
	Intake *intake;
	ClientPool writers; /* nodes and admins, and so the feed */
	ClientPool readers;
	ClientPool strangers; /* those that have shown no right yet */
	ReadQueue admin_reads, other_reads;
	size_t body_bytes;                       /* of all open exchanges, as announced */
	size_t body_bytes_by_peer[PEER_BUCKETS]; /* by the hash of its name */
	bool stopping;
};

typedef struct Caller {
	Client client;
	Httpd *httpd;
	TlsSession tls;
	Peer peer;
} Caller;

typedef struct Exchange {
	Server *server;
	Caller *caller;
	struct MHD_Connection *connection;
	const Route *route;
	json_t *arguments;
	char *body;
	size_t length, received;
	size_t *peer_body_bytes; /* where `length` is counted */
	Read read;

	int result;
	char *answer;  /* NULL until the desk has it */
	char *failure; /* of the store, for the log */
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

static Desk *desk_for(const Exchange *exchange)
{
	Desks *desks = exchange->server->desks;

	if (route_writes(exchange->route))
		return &desks->writing;
	return exchange->caller->peer.rights & RIGHT_ADMIN ? &desks->reading
							   : &desks->public_reading;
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
		r = desk_answer(desk_for(exchange), exchange->route->handler,
				(Call){ exchange->arguments, .peer = &exchange->caller->peer },
				&reply, &error);
	if (status_for(r) == MHD_HTTP_SERVICE_UNAVAILABLE)
		exchange->failure = string_copy(error.text);

	json_decref(TAKE(exchange->arguments));
	exchange->result = r;
	exchange->answer = r < 0 ? failure_to_text(&error) : json_to_text(reply);
}

static size_t work_out_read(void *context)
{
	const Exchange *exchange = context;

	work_out_answer(context);
	return strlen(exchange->answer);
}

static void resume_exchange(void *context)
{
	const Exchange *exchange = context;

	if (exchange->failure)
		client_log(&exchange->caller->client, LOG_ERR, "%s", exchange->failure);
	httpd_resume(exchange->caller->httpd, exchange->connection);
}

static void send_to_desk(Exchange *exchange)
{
	worker_submit(desk_for(exchange)->worker, work_out_answer, resume_exchange, exchange);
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

static gnutls_session_t session_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static void join_pool(Server *server, Caller *caller)
{
	ClientPool *pool = caller->peer.rights & (RIGHT_REPORT | RIGHT_ADMIN) ? &server->writers
									      : &server->readers;

	if (caller->peer.rights != 0 && caller->client.pool != pool)
		client_join(&caller->client, pool, caller->peer.label);
}

static int identify(const Exchange *exchange, Error *error)
{
	Caller *caller = exchange->caller;
	Server *server = exchange->server;

	if (!server->tls)
		return caller->peer.local ? 0 : fail(error, -EACCES, "Cannot tell who is calling");

	int r = tls_identify(server->tls, &caller->tls, &caller->peer, error);
	if (r >= 0)
		join_pool(server, caller);
	return r;
}

static int reserve_body(Exchange *exchange, size_t length, Error *error)
{
	Server *server = exchange->server;
	size_t *of_peer =
		&server->body_bytes_by_peer[hash_text(HASH_START, exchange->caller->peer.label) %
					    PEER_BUCKETS];

	if (server->body_bytes + length > BODY_BYTES_WAITING_MAX ||
	    *of_peer + length > BODY_BYTES_OF_ONE_PEER_MAX)
		return fail(error, -EAGAIN, "Too many requests are waiting. Try again.");

	exchange->length = length;
	exchange->peer_body_bytes = of_peer;
	server->body_bytes += length;
	*of_peer += length;
	return 0;
}

/* Everything that can be refused is, before a byte of the body is read. */
static int screen(Exchange *exchange, const char *method, const char *path, Error *error)
{
	const char *announced = header(exchange->connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
	const Route *route = exchange->route = route_find(path);
	uint64_t length = 0;

	if (!route)
		return fail(error, -ENOENT, "There is no %.200s", path);

	const char *expected = route_writes(route) ? "POST" : "GET";
	size_t most = route_writes(route) ? REPORT_BYTES_MAX : 0;
	if (!text_equal(method, expected))
		return fail(error, -EOPNOTSUPP, "%s takes %s", path, expected);
	if (peer_require(&exchange->caller->peer, route->right, error) < 0)
		return -EPERM;
	if (header(exchange->connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return fail(error, -ENODATA, "A body needs a Content-Length");
	if (announced && !text_to_count(announced, 0, most, &length))
		return fail(error, -E2BIG, "The body is over the limit of %zu bytes", most);
	return reserve_body(exchange, length, error);
}

static enum MHD_Result refuse(const Exchange *exchange, const char *method, const char *path,
			      int code, const Error *error)
{
	if (code == -EACCES || code == -EPERM)
		client_log(&exchange->caller->client, LOG_WARNING, "Refusing %.16s %.200s. %s",
			   method, path, error->text);
	return respond(exchange->connection, code, failure_to_text(error));
}

static enum MHD_Result begin_exchange(Exchange *exchange, const char *method, const char *path)
{
	Error error;

	client_touch(&exchange->caller->client);
	int r = identify(exchange, &error);
	if (r >= 0)
		r = screen(exchange, method, path, &error);
	if (r < 0)
		return refuse(exchange, method, path, r, &error);

	exchange->body = allocated(malloc(exchange->length + 1));
	if (!route_writes(exchange->route))
		exchange->arguments = httpd_parameters(exchange->connection);
	return MHD_YES;
}

static enum MHD_Result submit_exchange(Exchange *exchange, const char *method, const char *path)
{
	Caller *caller = exchange->caller;
	Server *server = exchange->server;
	Error error;

	/* Again, since the body may have taken any time. */
	int r = identify(exchange, &error);
	if (r >= 0 && !route_writes(exchange->route))
		r = read_check_room(&caller->client, &error);
	if (r < 0)
		return refuse(exchange, method, path, r, &error);

	MHD_suspend_connection(exchange->connection);
	if (exchange->route->right == RIGHT_REPORT) {
		intake_submit(server->intake, exchange->body, exchange->length, &caller->peer,
			      exchange);
	} else if (route_writes(exchange->route)) {
		send_to_desk(exchange);
	} else {
		exchange->read = (Read){ &caller->client, work_out_read, resume_exchange,
					 .context = exchange };
		read_submit(caller->peer.rights & RIGHT_ADMIN ? &server->admin_reads
							      : &server->other_reads,
			    &exchange->read);
	}
	return MHD_YES;
}

/* Called for the headers, for each piece of the body, at its end, and when the answer is ready. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *piece, size_t *piece_size, void **state)
{
	Exchange *exchange = *state;
	Caller *caller = httpd_socket_context(connection);
	Server *server = context;

	if (!caller->client.owner)
		return MHD_NO;
	caller->httpd->quiet_runs = 0;
	if (!exchange) {
		exchange = *state = NEW(Exchange, 1);
		*exchange = (Exchange){ server, caller, .connection = connection };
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
	return submit_exchange(exchange, method, path);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	AUTO_FREE Exchange *exchange = TAKE(*state);

	if (!exchange)
		return;
	exchange->server->body_bytes -= exchange->length;
	if (exchange->peer_body_bytes)
		*exchange->peer_body_bytes -= exchange->length;
	read_finish(&exchange->read);
	json_decref(exchange->arguments);
	free(exchange->body);
	free(exchange->answer);
	free(exchange->failure);
}

/* A caller that the kernel does not name has no rights. */
static void admit_local(Server *server, Caller *caller)
{
	struct ucred credentials;

	if (getsockopt(caller->client.fd, SOL_SOCKET, SO_PEERCRED, &credentials,
		       &(socklen_t){ sizeof(credentials) }) < 0) {
		client_join(&caller->client, &server->readers, "an unknown user");
		return;
	}
	peer_from_credentials(&caller->peer, &credentials);
	join_pool(server, caller);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	Listener *listener = context;
	Server *server = listener->server;
	Caller *caller = *state;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		client_leave(&caller->client);
		tls_session_clear(&caller->tls);
		peer_clear(&caller->peer);
		free(caller);
		return;
	}

	caller = *state = NEW(Caller, 1);
	caller->httpd = &listener->httpd;
	caller->client.fd = httpd_prepare_socket(connection);
	if (!server->tls) {
		admit_local(server, caller);
		return;
	}
	tls_prepare(server->tls, session_of(connection), &caller->tls);
	client_join(&caller->client, &server->strangers, origin_of(caller->client.fd).name);
}

static int start_listener(Server *server, Listener *listener, sd_event *loop, int fd, Error *error)
{
	bool tls = server->tls;

	listener->server = server;
	/* clang-format off */
	struct MHD_Daemon *daemon = MHD_start_daemon(HTTPD_FLAGS | (tls ? MHD_USE_TLS : 0),
		0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS,
		MHD_OPTION_CONNECTION_LIMIT, HTTPD_CONNECTION_LIMIT,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
		/* Without TLS the list ends here. */
		tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, tls_offer_nothing,
		MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2",
		MHD_OPTION_END);
	/* clang-format on */
	return httpd_attach(&listener->httpd, loop, daemon, error);
}

/* A path that leaves no room for the suffix is no reason to stop the accounting. */
static int start_admin_listener(Server *server, sd_event *loop, int beside, Error *error)
{
	int fd = listen_for_admins(beside, error);

	if (fd >= 0)
		return start_listener(server, &server->admin_listener, loop, fd, error);
	log_warning("Going on without a second socket for root. %s", error->text);
	return 0;
}

static void set_limits(Server *server)
{
	if (server->tls)
		client_pool_init_for_nodes(&server->writers);
	else
		client_pool_init(&server->writers, POOL_CLIENTS_MAX);
	client_pool_init(&server->readers, OWNER_CLIENTS_MAX);
	client_pool_init(&server->strangers, HANDSHAKES_PER_OWNER_MAX);
	read_queue_init(&server->admin_reads, server->desks->reading.worker, true);
	read_queue_init(&server->other_reads, server->desks->public_reading.worker, false);
}

int server_start(sd_event *loop, int listener, Tls *tls, Desks *desks, Server **server,
		 Error *error)
{
	AUTO(server_stop) Server *started = NEW(Server, 1);

	*started = (Server){ .tls = tls, .desks = desks };
	set_limits(started);
	int r = intake_start(loop, &desks->writing, on_report_done, &started->intake, error);
	if (r >= 0)
		r = start_listener(started, &started->listener, loop, listener, error);
	if (r >= 0)
		r = tls ? tls_watch(tls, loop, error)
			: start_admin_listener(started, loop, listener, error);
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
	read_queue_stop(&server->other_reads);
	read_queue_stop(&server->admin_reads);
	worker_drain(server->desks->writing.worker);
	httpd_clear(&server->listener.httpd);
	httpd_clear(&server->admin_listener.httpd);
	free(server);
}
