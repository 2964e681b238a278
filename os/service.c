#include "os/service.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "common/log.h"
#include "common/memory.h"

void service_choose_log(void)
{
	if (getenv("JOURNAL_STREAM") && getenv("NOTIFY_SOCKET"))
		log_use_journal();
}

char *service_state_path(const char *name, const char *neighbour)
{
	const char *folder = getenv("STATE_DIRECTORY");

	if (folder)
		return string_format("%s/%s", folder, name);
	return string_format("%.*s%s", (int)(basename(neighbour) - neighbour), neighbour, name);
}

int service_loop_new(sd_event **loop, sd_event_signal_handler_t reload, void *context, Error *error)
{
	sigset_t handled;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&handled);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGHUP);
	sigprocmask(SIG_BLOCK, &handled, NULL);

	int r = sd_event_default(loop);
	if (r >= 0)
		r = sd_event_add_signal(*loop, NULL, SIGTERM, NULL, NULL);
	if (r >= 0)
		r = sd_event_add_signal(*loop, NULL, SIGINT, NULL, NULL);
	if (r >= 0)
		r = sd_event_add_signal(*loop, NULL, SIGHUP, reload, context);
	if (r >= 0)
		r = sd_event_set_watchdog(*loop, true);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

int service_run(sd_event *loop)
{
	sd_notify(false, "READY=1");
	int r = sd_event_loop(loop);
	sd_notify(false, "STOPPING=1");

	if (r < 0)
		log_errno(r, "The event loop failed");
	return r == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int service_fail(const Error *error)
{
	log_error("%s", error->text);
	sd_notifyf(false, "STATUS=%s", error->text);
	return EXIT_FAILURE;
}
