/* An HTTP server on libmicrohttpd inside an sd-event loop, which the API and the web page both use.
 *
 * The event loop reads a request and suspends its connection. A thread does the work and sets the
 * reply. The event loop then resumes the connection and sends the reply. */
#pragma once

#include <systemd/sd-event.h>

#include "central/auth/tls.h"
#include "central/http/read_queue.h"
#include "common/json.h"

typedef struct HttpServer HttpServer;
typedef struct HttpRequest HttpRequest;

/* One step in handling a request. If it fails, the error is the reply, and its code chooses the
 * status. `context` is the server's. */
typedef int HttpStep(void *context, HttpRequest *request, Error *error);

typedef struct HttpConnection {
	HttpServer *server;
	struct MHD_Connection *handle;
	Client client;
	TlsSession tls;
	Peer peer; /* the service sets this, if it needs one */
} HttpConnection;

struct HttpRequest {
	HttpConnection *connection;
	const char *method, *path;
	const void *route;  /* for the service to remember what the path means */
	json_t *parameters; /* of the query, as an object of strings. Only a read has them. */
	char *body;
	size_t length;

	/* The rest is private. */
	size_t received;
	BodyReservation reservation;
	bool is_suspended;
	HttpStep *work;
	Read read;
	int result;
	const char *reply_type;
	char *reply; /* the error's text if `result` is negative */
};

typedef struct HttpService {
	/* Must put the connection's client into a pool. */
	void (*on_connection)(void *context, HttpConnection *connection);
	/* Runs before any of the body is read. A failure here also closes the connection. */
	HttpStep *on_headers;
	/* Runs when the request is complete. It must fail, set a reply or suspend the request. */
	HttpStep *on_request;

	unsigned idle_timeout_seconds;
	size_t connection_bytes;
	bool has_json_errors;            /* as {"error": text}, and not as plain text */
	const char *const (*headers)[2]; /* the names and values to add to every reply */
	size_t header_count;
} HttpService;

struct HttpServer {
	const HttpService *service;
	void *context;
	const TlsFiles *tls;
	struct MHD_Daemon *daemon;
	sd_event_source *activity, *timeout, *resumption;
	unsigned idle_runs; /* of the daemon, since a request last made progress */
	bool is_stopping;
};

/* Takes over the descriptor `listener`. `tls` may be NULL. Stop the server even if this fails. */
int http_server_start(HttpServer *server, sd_event *loop, int listener, const TlsFiles *tls,
		      const HttpService *service, void *context, Error *error);

/* Sends the replies that are ready, and closes all connections. No request may be suspended. */
void http_server_stop(HttpServer *server);

/* Returns NULL if the request has no such header. */
const char *http_header(const HttpRequest *request, const char *name);

/* For on_headers. Without this call, a request with a body loses its connection. */
int http_accept_body(HttpRequest *request, size_t max_bytes, Error *error);

/* Suspends the request, runs `work` on the worker's thread, and resumes it. `work` sets the reply.
 */
void http_run(HttpRequest *request, Worker *worker, HttpStep *work);

/* The same through a read queue. It fails if the client's owner has too many reads waiting. */
int http_run_read(HttpRequest *request, ReadQueue *queue, HttpStep *work, Error *error);

/* For work that is scheduled in another way. Set a reply or a failure between the two calls. */
void http_suspend(HttpRequest *request);
void http_resume(HttpRequest *request);

void http_set_reply(HttpRequest *request, const char *type, const char *text);
void http_set_json_reply(HttpRequest *request, const json_t *reply);
void http_set_failure(HttpRequest *request, int code, const Error *error);
