#include "central/web/server.h"

#include <arpa/inet.h>
#include <errno.h>

#include "central/http/listen.h"
#include "central/http/origin.h"
#include "central/http/read_queue.h"
#include "central/http/server.h"
#include "central/web/files.h"
#include "central/web/snapshot.h"
#include "central/web/view_chart.h"
#include "central/web/view_groups.h"
#include "central/web/view_metrics.h"
#include "central/web/view_pool.h"
#include "common/log.h"
#include "common/text.h"
#include "protocol/metrics.h"

#define IDLE_TIMEOUT_SECONDS 30U

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"

struct Web {
	Httpd httpd;
	const char *hosts;
	Desk *desk;
	ClientPool clients;
	ReadQueue reads;
	Snapshot snapshot; /* the desk's thread has it */
	bool stopping;
};

typedef struct View {
	const char *path;
	Handler *handler;
	const char *text_type; /* if the answer is the reply's "text", and not the reply */
} View;

typedef struct Visit {
	Web *web;
	struct MHD_Connection *connection;
	const View *view;
	json_t *arguments;
	Read read;

	unsigned status;
	const char *type;
	char *answer; /* NULL until the desk has it */
} Visit;

/* Those under /page/ change with the page, and are no interface. */
static const View views[] = {
	{ "/metrics", get_metrics, METRICS_CONTENT_TYPE },
	{ "/page/pool", get_page_pool, NULL },
	{ "/page/nodes", get_page_nodes, NULL },
	{ "/page/holds", get_page_holds, NULL },
	{ "/page/groups", get_page_groups, NULL },
	{ "/page/group", get_page_group, NULL },
	{ "/page/users", get_page_users, NULL },
	{ "/page/timeline", get_page_timeline, NULL },
};

static const char *const standing_headers[][2] = {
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

/* Takes the text. */
static enum MHD_Result respond_with(struct MHD_Connection *connection, unsigned status,
				    const char *type, char *text)
{
	struct MHD_Response *response = allocated(
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	for (size_t i = 0; i < COUNT_OF(standing_headers); i++)
		MHD_add_response_header(response, standing_headers[i][0], standing_headers[i][1]);

	enum MHD_Result queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
			       const char *text)
{
	return respond_with(connection, status, type, string_copy(text));
}

/* On the desk's thread. */
static size_t work_out_answer(void *context)
{
	static const Peer anyone = { RIGHT_READ, .label = "The web page" };
	Visit *visit = context;
	const View *view = visit->view;
	AUTO_JSON json_t *reply = NULL;
	Error error;

	int r = desk_answer(visit->web->desk, view->handler,
			    (Call){ visit->arguments, &anyone, .snapshot = &visit->web->snapshot },
			    &reply, &error);
	if (r >= 0) {
		visit->status = MHD_HTTP_OK;
		visit->type = view->text_type ? view->text_type : JSON_TYPE;
		visit->answer = view->text_type ? string_copy(json_text_at(reply, "text"))
						: json_to_text(reply);
		return strlen(visit->answer);
	}

	visit->status = r == -EINVAL ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE;
	visit->type = TEXT_TYPE;
	visit->answer = string_copy(error.text);
	return strlen(visit->answer);
}

static void resume_visit(void *context)
{
	const Visit *visit = context;

	if (visit->status == MHD_HTTP_SERVICE_UNAVAILABLE)
		client_log(visit->read.client, LOG_ERR, "%s", visit->answer);
	httpd_resume(&visit->web->httpd, visit->connection);
}

/* Against DNS rebinding, where another site points its own name at this address to have a browser
 * read the page for it. Nobody can point a number, or localhost. */
static bool is_our_host(const Web *web, const char *header)
{
	bool bracketed = header[0] == '[';
	const char *start = header + bracketed;
	AUTO_FREE char *host = allocated(strndup(start, strcspn(start, bracketed ? "]" : ":")));
	AUTO_FREE char *names = string_format("localhost %s", web->hosts);
	struct in6_addr address;

	for (char *rest = names, *name; (name = strtok_r(rest, LIST_SEPARATORS, &rest));)
		if (strcasecmp(name, host) == 0)
			return true;
	return inet_pton(bracketed ? AF_INET6 : AF_INET, host, &address) == 1;
}

/* Unlike the API, the page takes a blank parameter for none. */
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

static enum MHD_Result send_to_desk(Visit *visit, const View *view)
{
	Client *client = httpd_socket_context(visit->connection);
	Error error;

	if (read_check_room(client, &error) < 0)
		return respond(visit->connection, MHD_HTTP_SERVICE_UNAVAILABLE, TEXT_TYPE,
			       error.text);

	visit->view = view;
	visit->arguments = without_blanks(httpd_parameters(visit->connection));
	MHD_suspend_connection(visit->connection);
	visit->read = (Read){ client, work_out_answer, resume_visit, .context = visit };
	read_submit(&visit->web->reads, &visit->read);
	return MHD_YES;
}

static enum MHD_Result route(Visit *visit, const char *path)
{
	const WebFile *file = web_file_find(path);

	if (file)
		return respond(visit->connection, MHD_HTTP_OK, file->type, file->text);
	for (size_t i = 0; i < COUNT_OF(views); i++)
		if (text_equal(views[i].path, path))
			return send_to_desk(visit, &views[i]);
	return respond(visit->connection, MHD_HTTP_NOT_FOUND, TEXT_TYPE,
		       "There is no such page. The API is on central's socket, and under Listen=.");
}

/* A refusal at this point also closes the connection. */
static enum MHD_Result screen(const Web *web, struct MHD_Connection *connection, const char *method)
{
	const char *host =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);

	if (!host || !is_our_host(web, host))
		return respond(connection, MHD_HTTP_MISDIRECTED_REQUEST, TEXT_TYPE,
			       "This host name is not among the WebHosts= in central's site.conf.");
	if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD))
		return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, TEXT_TYPE,
			       "The page is only for reading.");
	return MHD_YES;
}

/* Called for the headers, at the end of the request, and when the desk has the answer. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *body, size_t *body_size, void **state)
{
	Visit *visit = *state;
	Client *client = httpd_socket_context(connection);
	Web *web = context;

	if (!client->owner)
		return MHD_NO;
	if (!visit) {
		client_touch(client);
		visit = *state = NEW(Visit, 1);
		*visit = (Visit){ web, .connection = connection };
		return screen(web, connection, method);
	}
	if (visit->answer)
		return respond_with(connection, visit->status, visit->type, TAKE(visit->answer));
	return web->stopping || *body_size > 0 ? MHD_NO : route(visit, path);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	AUTO_FREE Visit *visit = TAKE(*state);

	if (!visit)
		return;
	read_finish(&visit->read);
	json_decref(visit->arguments);
	free(visit->answer);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	Client *client = *state;
	Web *web = context;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		client_leave(client);
		free(client);
		return;
	}
	client = *state = NEW(Client, 1);
	client->fd = httpd_prepare_socket(connection);
	client_join(client, &web->clients, origin_of(client->fd).name);
}

static int open_web(Web *web, sd_event *loop, const char *address, Error *error)
{
	int listener = listen_on_address(address, error);
	if (listener < 0)
		return listener;

	/* clang-format off */
	struct MHD_Daemon *daemon = MHD_start_daemon(HTTPD_FLAGS, 0, NULL, NULL, on_request, web,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS,
		MHD_OPTION_CONNECTION_LIMIT, HTTPD_CONNECTION_LIMIT,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, web,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
		MHD_OPTION_END);
	/* clang-format on */
	int r = httpd_attach(&web->httpd, loop, daemon, error);
	return r < 0 ? r : listener;
}

static void log_address(Endpoint bound)
{
	bool ipv6 = strchr(bound.host, ':');

	log_info("The web page is at http://%s%s%s:%s/", ipv6 ? "[" : "", bound.host,
		 ipv6 ? "]" : "", bound.port);
	if (!text_after(bound.host, "127.") && !text_equal(bound.host, "::1"))
		log_warning("Web= is not on loopback: whoever can reach it sees all usage");
}

Web *web_start(sd_event *loop, const Site *site, Desk *desk)
{
	Error error;

	if (text_equal(site->web, WEB_OFF))
		return NULL;

	Web *web = NEW(Web, 1);
	web->hosts = site->web_hosts;
	web->desk = desk;
	web->snapshot.followed = &desk->policy;
	client_pool_init(&web->clients, OWNER_CLIENTS_MAX);
	read_queue_init(&web->reads, desk->worker, false);

	int listener = open_web(web, loop, site->web, &error);
	if (listener < 0) {
		log_warning(
			"Going on without the web page and the metrics. See Web= in site.conf. %s",
			error.text);
		web_stop(web);
		return NULL;
	}
	log_address(listener_endpoint(listener));
	return web;
}

void web_stop(Web *web)
{
	if (!web)
		return;

	web->stopping = true;
	read_queue_stop(&web->reads);
	httpd_clear(&web->httpd);
	snapshot_clear(&web->snapshot);
	free(web);
}
