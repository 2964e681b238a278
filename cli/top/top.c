/* cgquota top: shows what the groups and jobs of this node use, live or once. */
#include <sys/param.h>

#include "cli/node/commands.h"
#include "cli/top/frame.h"
#include "cli/top/rates.h"
#include "common/text.h"
#include "display/json.h"
#include "display/screen.h"
#include "os/service.h"
#include "os/worker.h"
#include "protocol/bus.h"

#define INTERVAL_MIN_USEC (100 * USEC_PER_MSEC)
#define INTERVAL_MAX_USEC USEC_PER_HOUR

/* This interval is used until there are two snapshots, and while the agent does not answer. */
#define RETRY_INTERVAL_USEC (500 * USEC_PER_MSEC)
#define CALL_TIMEOUT_USEC (10 * USEC_PER_SEC)

typedef struct Top {
	Frame frame;
	uint64_t interval_usec;
	json_t *snapshot; /* NULL if the last request failed */

	sd_event *loop;
	sd_event_source *timer;
	Screen *screen;
	Worker *worker; /* calls the agent, so that the keys work even if it hangs */
} Top;

/* It is on the heap, because the worker may still write to it after the user has quit. */
typedef struct SnapshotRequest {
	Top *top;
	json_t *snapshot; /* NULL on failure */
	Error error;
} SnapshotRequest;

static void fetch_snapshot(void *context)
{
	SnapshotRequest *request = context;

	agent_ask_within(CALL_TIMEOUT_USEC, "GetSnapshot", &request->snapshot, &request->error, "b",
			 true);
}

static void on_snapshot(void *context)
{
	AUTO_FREE SnapshotRequest *request = context;
	Top *top = request->top;
	AUTO_JSON json_t *earlier = top->snapshot;
	uint64_t wait_usec = earlier && request->snapshot
				     ? top->interval_usec
				     : MIN(top->interval_usec, RETRY_INTERVAL_USEC);

	top->snapshot = request->snapshot;
	top->frame.failure = request->error;
	if (top->snapshot) {
		json_decref(top->frame.view);
		top->frame.view = top_rates(earlier, top->snapshot);
		top->frame.updated = time(NULL);
	}
	screen_draw(top->screen);
	sd_event_source_set_time_relative(top->timer, wait_usec);
	sd_event_source_set_enabled(top->timer, SD_EVENT_ONESHOT);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *context)
{
	SnapshotRequest *request = NEW(SnapshotRequest, 1);

	request->top = context;
	worker_submit(request->top->worker, fetch_snapshot, on_snapshot, request);
	return 0;
}

static void on_draw(void *context, const Terminal *terminal, FILE *stream)
{
	Top *top = context;

	frame_draw(&top->frame, terminal, stream);
}

static void on_key(void *context, int key)
{
	Top *top = context;

	if (key == 'q')
		sd_event_exit(top->loop, 0);
	else
		frame_press(&top->frame, key);
}

static int show_live(Top *top, Error *error)
{
	AUTO(screen_close) Screen *screen = NULL;

	int r = service_loop_new(&top->loop, NULL, NULL, error);
	if (r >= 0)
		r = screen_open(top->loop, &(ScreenHandlers){ top, on_draw, on_key }, &screen,
				error);
	if (r >= 0)
		r = worker_start(top->loop, "snapshots", &top->worker, error);
	if (r < 0)
		return r;

	top->screen = screen;
	screen_draw(screen);
	r = sd_event_add_time_relative(top->loop, &top->timer, CLOCK_MONOTONIC, 0, USEC_PER_MSEC,
				       on_timer, top);
	if (r >= 0)
		r = sd_event_loop(top->loop);
	return r < 0 ? fail_errno(error, r, "The event loop failed") : 0;
}

static int show_once(Top *top, bool json, Error *error)
{
	AUTO_JSON json_t *earlier = NULL;
	Terminal terminal = terminal_describe();

	int r = agent_ask("GetSnapshot", &earlier, error, "b", true);
	if (r < 0)
		return r;
	usleep((useconds_t)top->interval_usec);
	r = agent_ask("GetSnapshot", &top->snapshot, error, "b", true);
	if (r < 0)
		return r;

	top->frame.view = top_rates(earlier, top->snapshot);
	top->frame.updated = time(NULL);
	if (json)
		print_json(top->frame.view);
	else
		frame_print(&top->frame, &terminal, stdout);
	return 0;
}

static JobOrder parse_order(const Usage *usage, const char *text)
{
	for (JobOrder order = 0; order < ORDER_COUNT; order++)
		if (text_equal(text, job_order_names[order]))
			return order;
	usage_fail(usage, "--sort takes id, used or left, not \"%s\"", text);
}

int top_main(Usage *usage, int argc, char **argv, Error *error)
{
	const char *interval = "1s", *order = job_order_names[ORDER_ID];
	bool json = false;
	Top top = { 0 };

	usage->options = (const Option[]){
		{ "interval", "TIME", "measure CPU use over this time (default: 1s)",
		  .text = &interval },
		{ "sort", "id|used|left",
		  "sort each group's jobs by id, by cores used or by time left (default: id)",
		  .text = &order },
		{ "groups", NULL, "show only the groups, without their jobs",
		  .flag = &top.frame.groups_only },
		JSON_OPTION(&json),
		{ 0 },
	};
	usage->example = "cgquota top --sort left\n"
			 "cgquota top --json --interval 2s";
	options_parse(usage, argc, argv);

	top.frame.order = parse_order(usage, order);
	if (duration_parse(interval, &top.interval_usec, error) < 0)
		usage_fail(usage, "--interval: %s", error->text);
	if (top.interval_usec < INTERVAL_MIN_USEC || top.interval_usec > INTERVAL_MAX_USEC)
		usage_fail(usage, "--interval takes a time from 100ms to 1h, not \"%s\"", interval);

	bool is_live = !json && isatty(STDIN_FILENO) && terminal_has_escapes();
	int r = is_live ? show_live(&top, error) : show_once(&top, json, error);
	json_decref(top.frame.view);
	json_decref(top.snapshot);
	return r;
}
