#include "central/web.h"

#include <arpa/inet.h>
#include <errno.h>

#include "central/httpd.h"
#include "central/listen.h"
#include "central/metrics.h"
#include "central/snapshot.h"
#include "central/web_chart.h"
#include "central/web_files.h"
#include "central/web_groups.h"
#include "central/web_pool.h"
#include "common/log.h"
#include "common/metrics.h"
#include "common/text.h"

#define IDLE_TIMEOUT_SECONDS 30U
#define CONNECTIONS_MAX 256U
/* Half of the desk's places, so that the negotiator's feed always finds one. */
#define READS_WAITING_MAX 32

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"

struct Web {
	Httpd httpd;
	const char *hosts;
	Desk *desk;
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

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
			       const char *text)
{
	struct MHD_Response *response = allocated(MHD_create_response_from_buffer(
		strlen(text), string_copy(text), MHD_RESPMEM_MUST_FREE));

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	for (size_t i = 0; i < COUNT_OF(standing_headers); i++)
		MHD_add_response_header(response, standing_headers[i][0], standing_headers[i][1]);

	enum MHD_Result queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

/* On the desk's thread. */
static void work_out_answer(void *context)
{
	static const Peer anyone = { RIGHT_READ, .label = "The web page" };
	Visit *visit = context;
	const View *view = visit->view;
	AUTO_JSON json_t *reply = NULL;
	Error error;

	int r = desk_answer(visit->web->desk, view->handler,
			    (Call){ visit->arguments, &anyone, .now_usec = now_usec(CLOCK_REALTIME),
				    .snapshot = &visit->web->snapshot },
			    &reply, &error);
	if (r >= 0) {
		visit->status = MHD_HTTP_OK;
		visit->type = view->text_type ? view->text_type : JSON_TYPE;
		visit->answer = view->text_type ? string_copy(json_text_at(reply, "text"))
						: json_to_text(reply);
		return;
	}

	visit->status = r == -EINVAL ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE;
	visit->type = TEXT_TYPE;
	visit->answer = string_copy(error.text);
	if (r != -EINVAL)
		log_error("%s", error.text);
}

static void resume_visit(void *context)
{
	const Visit *visit = context;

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
	Worker *worker = visit->web->desk->worker;

	if (worker_backlog(worker) >= READS_WAITING_MAX)
		return respond(visit->connection, MHD_HTTP_SERVICE_UNAVAILABLE, TEXT_TYPE,
			       "Too many requests are waiting. Try again.");

	visit->view = view;
	visit->arguments = without_blanks(httpd_parameters(visit->connection));
	MHD_suspend_connection(visit->connection);
	worker_submit(worker, work_out_answer, resume_visit, visit);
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
	Web *web = context;

	if (!visit) {
		visit = *state = NEW(Visit, 1);
		*visit = (Visit){ web, .connection = connection };
		return screen(web, connection, method);
	}
	if (visit->answer)
		return respond(connection, visit->status, visit->type, visit->answer);
	return web->stopping || *body_size > 0 ? MHD_NO : route(visit, path);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	AUTO_FREE Visit *visit = TAKE(*state);

	if (!visit)
		return;
	json_decref(visit->arguments);
	free(visit->answer);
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
		MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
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
	worker_drain(web->desk->worker);
	httpd_clear(&web->httpd);
	snapshot_clear(&web->snapshot);
	free(web);
}
