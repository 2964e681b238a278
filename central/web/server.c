#include "central/web/server.h"

#include <arpa/inet.h>
#include <errno.h>

#include "central/http/listen.h"
#include "central/http/origin.h"
#include "central/http/server.h"
#include "central/web/files.h"
#include "central/web/views.h"
#include "common/log.h"
#include "common/text.h"
#include "protocol/metrics.h"

struct WebServer {
	HttpServer http;
	const char *hosts;
	Executor *reader;
	ClientPool clients;
	ReadQueue reads;
	Snapshot snapshot; /* only the reader's thread uses it */
};

typedef struct ViewRoute {
	const char *path;
	View *view;
	const char *text_type; /* if set, only the reply's "text" is sent, with this content type */
} ViewRoute;

/* The paths under /page/ change with the page, and are not a public interface. */
static const ViewRoute routes[] = {
	{ "/metrics", view_metrics, METRICS_CONTENT_TYPE },
	{ "/page/pool", view_pool, NULL },
	{ "/page/nodes", view_nodes, NULL },
	{ "/page/holds", view_holds, NULL },
	{ "/page/groups", view_groups, NULL },
	{ "/page/group", view_group, NULL },
	{ "/page/users", view_users, NULL },
	{ "/page/timeline", view_timeline, NULL },
};

static const char *const reply_headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	  "require-trusted-types-for 'script'; trusted-types 'none'" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "no-referrer" },
	{ "Cache-Control", "no-store" },
	{ "Allow", "GET, HEAD" },
};

static void on_connection(void *context, HttpConnection *connection)
{
	WebServer *server = context;

	client_join(&connection->client, &server->clients, origin_of(connection->client.fd).name);
}

/* This prevents DNS rebinding, where another site points its own name at this address so that a
 * browser reads the page for it. That cannot be done with a numeric address or with localhost. */
static bool is_our_host(const WebServer *server, const char *header)
{
	bool bracketed = header[0] == '[';
	const char *start = header + bracketed;
	AUTO_FREE char *host = allocated(strndup(start, strcspn(start, bracketed ? "]" : ":")));
	AUTO_FREE char *names = string_format("localhost %s", server->hosts);
	struct in6_addr address;

	for (char *rest = names, *name; (name = strtok_r(rest, LIST_SEPARATORS, &rest));)
		if (strcasecmp(name, host) == 0)
			return true;
	return inet_pton(bracketed ? AF_INET6 : AF_INET, host, &address) == 1;
}

static int on_headers(void *server, HttpRequest *request, Error *error)
{
	const char *host = http_header(request, "Host");

	if (!host || !is_our_host(server, host))
		return fail(error, -EHOSTUNREACH,
			    "This host name is not among the WebHosts= in central's site.conf.");
	if (!text_equal(request->method, "GET") && !text_equal(request->method, "HEAD"))
		return fail(error, -EOPNOTSUPP, "The page is only for reading.");
	return 0;
}

/* Unlike the API, the page treats an empty parameter as missing. */
static json_t *without_blanks(json_t *arguments)
{
	const char *key;
	json_t *value;
	void *next;

	json_object_foreach_safe (arguments, next, key, value)
		if (json_string_length(value) == 0)
			json_object_del(arguments, key);
	return arguments;
}

static int run_view(void *context, HttpRequest *request, Error *error)
{
	AUTO_JSON json_t *reply = allocated(json_object());
	const ViewRoute *route = request->route;
	WebServer *server = context;
	Call call = executor_begin_call(server->reader);

	call.arguments = without_blanks(request->parameters);
	int r = sql_end(call.sql, route->view(&call, &server->snapshot, reply, error), error);
	if (r < 0)
		return r;

	if (route->text_type)
		http_set_reply(request, route->text_type, json_text_at(reply, "text"));
	else
		http_set_json_reply(request, reply);
	return 0;
}

static int on_request(void *context, HttpRequest *request, Error *error)
{
	const WebFile *file = web_file_find(request->path);
	WebServer *server = context;

	if (file) {
		http_set_reply(request, file->type, file->text);
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if (text_equal(routes[i].path, request->path)) {
			request->route = &routes[i];
			return http_run_read(request, &server->reads, run_view, error);
		}
	return fail(error, -ENOENT,
		    "There is no such page. The API is on central's socket, and under Listen=.");
}

static const HttpService service = {
	on_connection,
	on_headers,
	on_request,
	.idle_timeout_seconds = 30,
	.connection_bytes = 32 << 10,
	.headers = reply_headers,
	.header_count = COUNT_OF(reply_headers),
};

static void log_address(Endpoint bound)
{
	bool ipv6 = strchr(bound.host, ':');

	log_info("The web page is at http://%s%s%s:%s/", ipv6 ? "[" : "", bound.host,
		 ipv6 ? "]" : "", bound.port);
	if (!text_after(bound.host, "127.") && !text_equal(bound.host, "::1"))
		log_warning("Web= is not on loopback: whoever can reach it sees all usage");
}

WebServer *web_server_start(sd_event *loop, const Site *site, Executor *reader)
{
	Error error;

	if (text_equal(site->web, WEB_OFF))
		return NULL;

	WebServer *server = NEW(WebServer, 1);
	*server = (WebServer){ .hosts = site->web_hosts,
			       .reader = reader,
			       .snapshot.followed = &reader->policy };
	client_pool_init(&server->clients, OWNER_CLIENTS_MAX);
	read_queue_init(&server->reads, reader->worker, false);

	int listener = listen_on_address(site->web, &error);
	if (listener < 0 ||
	    http_server_start(&server->http, loop, listener, NULL, &service, server, &error) < 0) {
		log_warning(
			"Going on without the web page and the metrics. See Web= in site.conf. %s",
			error.text);
		web_server_stop(server);
		return NULL;
	}
	log_address(listener_endpoint(listener));
	return server;
}

void web_server_stop(WebServer *server)
{
	if (!server)
		return;

	read_queue_stop(&server->reads);
	http_server_stop(&server->http);
	snapshot_clear(&server->snapshot);
	free(server);
}
