/* cgquota-exporter: serves the agent's metrics to Prometheus. It is a separate program without
 * privileges, so the agent faces no network, and an agent that is down can be reported. */
#include <microhttpd.h>
#include <systemd/sd-daemon.h>

#include "common/log.h"
#include "common/text.h"
#include "exporter/metrics.h"
#include "os/options.h"
#include "os/service.h"
#include "protocol/bus.h"
#include "protocol/metrics.h"

/* This is half of Prometheus's default timeout. */
#define SNAPSHOT_TIMEOUT_USEC (5 * USEC_PER_SEC)

/* However many clients ask, the agent is asked at most once in this time. */
#define CACHE_USEC USEC_PER_SEC

#define CONNECTIONS_MAX 256U
#define IDLE_TIMEOUT_SECONDS 10U

typedef struct Exporter {
	struct MHD_Response *page;
	uint64_t stale_at_usec;
	bool agent_is_down;
} Exporter;

/* Takes the text. */
static struct MHD_Response *response_of(char *text, const char *type)
{
	struct MHD_Response *response = allocated(
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	return response;
}

static void refresh_page(Exporter *exporter)
{
	AUTO_JSON json_t *snapshot = NULL;
	TextStream stream;
	Error error;

	int r = agent_ask_within(SNAPSHOT_TIMEOUT_USEC, "GetSnapshot", &snapshot, &error, "b",
				 false);
	if (r < 0 && !exporter->agent_is_down)
		log_warning("Reporting the agent as down: %s", error.text);
	exporter->agent_is_down = r < 0;

	write_agent_metrics(text_stream_open(&stream), snapshot);
	if (exporter->page)
		MHD_destroy_response(exporter->page);
	exporter->page = response_of(text_stream_close(&stream), METRICS_CONTENT_TYPE);
	exporter->stale_at_usec = now_usec(CLOCK_MONOTONIC) + CACHE_USEC;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status)
{
	struct MHD_Response *response =
		response_of(string_copy("All that is here is GET /metrics\n"), "text/plain");

	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	enum MHD_Result queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

/* An answer that comes this early, before any body is read, also closes the connection. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *body, size_t *body_size, void **state)
{
	Exporter *exporter = context;

	if (!text_equal(path, "/metrics"))
		return refuse(connection, MHD_HTTP_NOT_FOUND);
	if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);

	if (now_usec(CLOCK_MONOTONIC) >= exporter->stale_at_usec)
		refresh_page(exporter);
	return MHD_queue_response(connection, MHD_HTTP_OK, exporter->page);
}

int main(int argc, char **argv)
{
	static Exporter exporter;

	options_parse(
		&(Usage){ "cgquota-exporter",
			  .summary = "Serve the agent's metrics on the socket from systemd." },
		argc, argv);
	service_choose_log();
	if (sd_listen_fds(true) != 1)
		return service_fail(&(Error){
			"This needs exactly one socket from systemd. See: systemctl cat cgquota-exporter.socket" });

	struct MHD_Daemon *daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, on_request, &exporter, MHD_OPTION_LISTEN_SOCKET,
		SD_LISTEN_FDS_START, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_END);
	if (!daemon)
		return service_fail(&(Error){ "Cannot serve HTTP on the socket from systemd" });

	sd_notify(false, "READY=1");
	while (MHD_run_wait(daemon, -1) == MHD_YES)
		continue;
	return service_fail(&(Error){ "The HTTP server failed" });
}
