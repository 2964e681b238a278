#include "central/api/server.h"

#include <errno.h>

#include "central/api/routes.h"
#include "central/http/listen.h"
#include "central/http/origin.h"
#include "central/http/server.h"
#include "common/log.h"
#include "common/text.h"

/* Higher than in the other pools, because many nodes behind one address may connect at once. */
#define HANDSHAKES_PER_OWNER_MAX 256U

struct ApiServer {
	HttpServer http;
	HttpServer admin_http; /* only beside a Unix socket */
	const TlsFiles *tls;
	Executors *executors;
	IngestQueue *ingest;
	ClientPool writers; /* nodes and admins, which includes the negotiator feed */
	ClientPool readers;
	ClientPool unauthorized; /* those that have not shown any right yet */
	ReadQueue admin_reads, public_reads;
};

DEFINE_AUTO(ApiServer, api_server_stop);

static void join_pool(ApiServer *server, HttpConnection *connection)
{
	const Peer *peer = &connection->peer;
	ClientPool *pool =
		peer->rights & (RIGHT_REPORT | RIGHT_ADMIN) ? &server->writers : &server->readers;

	if (peer->rights != 0 && connection->client.pool != pool)
		client_join(&connection->client, pool, peer->label);
}

static void on_connection(void *context, HttpConnection *connection)
{
	Client *client = &connection->client;
	ApiServer *server = context;
	struct ucred credentials = { .uid = (uid_t)-1 };

	if (server->tls) {
		client_join(client, &server->unauthorized, origin_of(client->fd).name);
		return;
	}
	/* Should this fail, the caller is no user in particular, and may only read. */
	getsockopt(client->fd, SOL_SOCKET, SO_PEERCRED, &credentials,
		   &(socklen_t){ sizeof(credentials) });
	peer_from_credentials(&connection->peer, &credentials);
	join_pool(server, connection);
}

static int authenticate(ApiServer *server, HttpConnection *connection, Error *error)
{
	if (!server->tls)
		return 0;

	int r = tls_identify(server->tls, &connection->tls, &connection->peer, error);
	if (r >= 0)
		join_pool(server, connection);
	return r;
}

static int on_headers(void *context, HttpRequest *request, Error *error)
{
	const Route *route = route_find(request->path);

	int r = authenticate(context, request->connection, error);
	if (r < 0)
		return r;
	if (!route)
		return fail(error, -ENOENT, "The API has no path %.200s", request->path);

	const char *method = route_writes(route) ? "POST" : "GET";
	if (!text_equal(request->method, method))
		return fail(error, -EOPNOTSUPP, "%s takes %s", request->path, method);
	if (peer_require(&request->connection->peer, route->right, error) < 0)
		return -EPERM;

	request->route = route;
	return http_accept_body(request, route_writes(route) ? REPORT_BYTES_MAX : 0, error);
}

static bool is_from_admin(const HttpRequest *request)
{
	return request->connection->peer.rights & RIGHT_ADMIN;
}

static int run_handler(Executor *executor, HttpRequest *request, const json_t *arguments,
		       Error *error)
{
	AUTO_JSON json_t *reply = allocated(json_object());
	const Route *route = request->route;
	Call call = executor_begin_call(executor);

	call.arguments = arguments;
	call.peer = &request->connection->peer;
	int r = sql_end(call.sql, route->handler(&call, reply, error), error);
	if (r >= 0)
		http_set_json_reply(request, reply);
	return r;
}

static int run_get(void *context, HttpRequest *request, Error *error)
{
	Executors *executors = ((ApiServer *)context)->executors;

	return run_handler(is_from_admin(request) ? &executors->admin_reader
						  : &executors->public_reader,
			   request, request->parameters, error);
}

static int run_post(void *context, HttpRequest *request, Error *error)
{
	Executors *executors = ((ApiServer *)context)->executors;
	AUTO_JSON json_t *body = NULL;

	int r = call_parse_body(request->body, request->length, &body, error);
	return r < 0 ? r : run_handler(&executors->writer, request, body, error);
}

static void on_report_done(void *request, int result, const json_t *reply, const Error *error)
{
	if (result >= 0)
		http_set_json_reply(request, reply);
	else
		http_set_failure(request, result, error);
	http_resume(request);
}

static int on_request(void *context, HttpRequest *request, Error *error)
{
	const Route *route = request->route;
	ApiServer *server = context;

	/* The certificate may have expired or been revoked while the body arrived. */
	int r = authenticate(server, request->connection, error);
	if (r < 0)
		return r;

	if (!route_writes(route))
		return http_run_read(request,
				     is_from_admin(request) ? &server->admin_reads
							    : &server->public_reads,
				     run_get, error);
	if (route->handler) {
		http_run(request, server->executors->writer.worker, run_post);
		return 0;
	}
	http_suspend(request);
	ingest_queue_submit(server->ingest, request->body, request->length,
			    &request->connection->peer, on_report_done, request);
	return 0;
}

static const HttpService service = {
	on_connection,
	on_headers,
	on_request,
	/* Long enough that a node keeps its connection, and so needs only one handshake. */
	.idle_timeout_seconds = 90,
	.connection_bytes = 16 << 10,
	.has_json_errors = true,
};

/* The path may be too long for the second socket's suffix, which is no reason to stop accounting.
 */
static int start_admin_socket(ApiServer *server, sd_event *loop, int listener, Error *error)
{
	int fd = listen_for_admins(listener, error);

	if (fd >= 0)
		return http_server_start(&server->admin_http, loop, fd, NULL, &service, server,
					 error);
	log_warning("Going on without the second socket, which is reserved for root. %s",
		    error->text);
	return 0;
}

static void set_limits(ApiServer *server)
{
	if (server->tls)
		client_pool_init_for_nodes(&server->writers);
	else
		client_pool_init(&server->writers, POOL_CLIENTS_MAX);
	client_pool_init(&server->readers, OWNER_CLIENTS_MAX);
	client_pool_init(&server->unauthorized, HANDSHAKES_PER_OWNER_MAX);
	read_queue_init(&server->admin_reads, server->executors->admin_reader.worker, true);
	read_queue_init(&server->public_reads, server->executors->public_reader.worker, false);
}

int api_server_start(sd_event *loop, int listener, const TlsFiles *tls, Executors *executors,
		     IngestQueue *ingest, ApiServer **server, Error *error)
{
	AUTO(api_server_stop) ApiServer *started = NEW(ApiServer, 1);

	*started = (ApiServer){ .tls = tls, .executors = executors, .ingest = ingest };
	set_limits(started);
	int r = http_server_start(&started->http, loop, listener, tls, &service, started, error);
	if (r >= 0 && !tls)
		r = start_admin_socket(started, loop, listener, error);
	if (r < 0)
		return r;

	*server = TAKE(started);
	return 0;
}

void api_server_stop(ApiServer *server)
{
	if (!server)
		return;

	ingest_queue_drain(server->ingest);
	read_queue_stop(&server->public_reads);
	read_queue_stop(&server->admin_reads);
	worker_drain(server->executors->writer.worker);
	http_server_stop(&server->http);
	http_server_stop(&server->admin_http);
	free(server);
}
