/* cgquota top. The agent only reads its counters when asked, and the rates are worked out here. */
#include <sys/param.h>

#include "cli/commands.h"
#include "cli/top/frame.h"
#include "cli/top/rates.h"
#include "common/text.h"
#include "display/screen.h"
#include "display/table.h"
#include "os/service.h"
#include "os/worker.h"
#include "protocol/bus.h"

#define INTERVAL_MIN_USEC (100 * USEC_PER_MSEC)
#define INTERVAL_MAX_USEC USEC_PER_HOUR

/* Until there are rates to show, and while the agent is away. */
#define HURRIED_INTERVAL_USEC (500 * USEC_PER_MSEC)
#define PATIENCE_USEC (10 * USEC_PER_SEC)

typedef struct Top {
	Frame frame;
	uint64_t interval_usec;
	json_t *snapshot; /* NULL if the last question failed */

	sd_event *loop;
	sd_event_source *timer;
	Screen *screen;
	Worker *asker; /* so that the keys work while the agent hangs */
} Top;

typedef struct Question {
	Top *top;
	json_t *snapshot; /* NULL on failure */
	Error error;
} Question;

static void ask(void *context)
{
	Question *question = context;

	agent_ask_within(PATIENCE_USEC, "GetSnapshot", &question->snapshot, &question->error, "b",
			 true);
}

static void take_answer(void *context)
{
	AUTO_FREE Question *question = context;
	Top *top = question->top;
	AUTO_JSON json_t *earlier = top->snapshot;
	uint64_t wait_usec = earlier && question->snapshot
				     ? top->interval_usec
				     : MIN(top->interval_usec, HURRIED_INTERVAL_USEC);

	top->snapshot = question->snapshot;
	top->frame.failure = question->error;
	if (top->snapshot) {
		json_decref(top->frame.view);
		top->frame.view = top_rates(earlier, top->snapshot);
		top->frame.taken = time(NULL);
	}
	screen_draw(top->screen);
	sd_event_source_set_time_relative(top->timer, wait_usec);
	sd_event_source_set_enabled(top->timer, SD_EVENT_ONESHOT);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *context)
{
	Question *question = NEW(Question, 1);

	question->top = context;
	worker_submit(question->top->asker, ask, take_answer, question);
	return 0;
}

static void draw(void *context, const Terminal *terminal, FILE *stream)
{
	Top *top = context;

	frame_draw(&top->frame, terminal, stream);
}

static void press(void *context, int key)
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
		r = screen_open(top->loop, &(ScreenOwner){ top, draw, press }, &screen, error);
	if (r >= 0)
		r = worker_start(top->loop, "asker", &top->asker, error);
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
	top->frame.taken = time(NULL);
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

int top_main(Usage *usage, int argc, char **argv)
{
	const char *interval = "1s", *order = job_order_names[ORDER_ID];
	bool json = false;
	Top top = { 0 };
	Error error;

	usage->options = (const Option[]){
		{ "interval", "TIME", "measure use over this time (1s)", .text = &interval },
		{ "sort", "id|used|left", "order each group's jobs (id)", .text = &order },
		{ "groups", NULL, "leave the jobs out of the tree",
		  .flag = &top.frame.groups_only },
		JSON_OPTION(&json),
		{ 0 },
	};
	usage->example = "cgquota top --sort left\n"
			 "cgquota top --json --interval 2s";
	options_parse(usage, argc, argv);

	top.frame.order = parse_order(usage, order);
	if (duration_parse(interval, &top.interval_usec, &error) < 0)
		usage_fail(usage, "--interval: %s", error.text);
	if (top.interval_usec < INTERVAL_MIN_USEC || top.interval_usec > INTERVAL_MAX_USEC)
		usage_fail(usage, "--interval is from 100ms to 1h, not %s", interval);

	int r = !json && screen_is_possible() ? show_live(&top, &error)
					      : show_once(&top, json, &error);
	json_decref(top.frame.view);
	json_decref(top.snapshot);
	return conclude(r, &error);
}
