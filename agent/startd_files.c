#include "agent/startd_files.h"

#include "agent/health.h"
#include "agent/job.h"
#include "agent/views.h"
#include "common/text.h"
#include "os/live_file.h"
#include "protocol/bus.h"

#define RETRY_USEC USEC_PER_SEC

struct StartdFiles {
	Agent *agent;
	sd_event_source *write_soon;
	int slots_hold, access_hold;
	char *slots_text;     /* as in the file; NULL if there is none */
	uint64_t access_usec; /* when that file was written; 0 while it is out of date */
	bool has_complained;
};

static json_t *describe_holds(const Agent *agent)
{
	json_t *holds = allocated(json_array());
	const Job *job;

	TAILQ_FOREACH (job, &agent->jobs, link)
		if (job_awaits_hold(job))
			json_array_append_new(holds,
					      json_pack("{ss ss ss ss}", "slot", job->record.slot,
							"job", job->record.scheduler_job, "cause",
							end_reason_names[job->record.end_reason],
							"reason", job->record.reason));
	return holds;
}

static json_t *describe_releases(const Agent *agent)
{
	json_t *releases = allocated(json_array());

	for (size_t i = 0; !agent->paused && i < agent->release_count; i++)
		json_array_append_new(releases,
				      fields_to_json(release_fields, &agent->releases[i]));
	return releases;
}

static int write_access(StartdFiles *files, Error *error)
{
	AUTO_FREE char *text = view_access(files->agent, error);

	int r = live_file_write(AGENT_ACCESS_FILE, text ? text : "{}", &files->access_hold, error);
	if (r >= 0)
		files->access_usec = now_usec(CLOCK_MONOTONIC);
	return r;
}

static int write_slots(StartdFiles *files, Error *error)
{
	const Agent *agent = files->agent;
	const JsonEntry entries[] = {
		{ "ready", json_boolean(agent_is_ready(agent)) },
		{ "access_version", json_integer((json_int_t)files->access_usec) },
		{ "holds", describe_holds(agent) },
		{ "releases", describe_releases(agent) },
	};
	AUTO_JSON json_t *slots =
		json_add_entries(allocated(json_object()), entries, COUNT_OF(entries));
	AUTO_FREE char *text = json_to_text(slots);

	if (files->slots_text && text_equal(text, files->slots_text))
		return 0;

	int r = live_file_write(AGENT_SLOTS_FILE, text, &files->slots_hold, error);
	free(files->slots_text);
	files->slots_text = r < 0 ? NULL : TAKE(text);
	return r;
}

static void write_in(StartdFiles *files, uint64_t usec)
{
	sd_event_source_set_time_relative(files->write_soon, usec);
	sd_event_source_set_enabled(files->write_soon, SD_EVENT_ONESHOT);
}

/* Without the slots' file the feed does as if the agent were away, so no hold is lost. */
static int on_write(sd_event_source *timer, uint64_t now, void *context)
{
	StartdFiles *files = context;
	Error error;

	int access = files->access_usec == 0 ? write_access(files, &error) : 0;
	bool failed = write_slots(files, &error) < 0 || access < 0;
	if (failed && !files->has_complained)
		log_error("%s", error.text);
	files->has_complained = failed;
	if (failed)
		write_in(files, RETRY_USEC);
	return 0;
}

int startd_files_open(Agent *agent, Error *error)
{
	StartdFiles *files = agent->startd_files = NEW(StartdFiles, 1);

	*files = (StartdFiles){ .agent = agent, .slots_hold = -1, .access_hold = -1 };
	int r = sd_event_add_time(agent->loop, &files->write_soon, CLOCK_MONOTONIC, 0, 1, on_write,
				  files);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void startd_files_renew_slots(StartdFiles *files)
{
	write_in(files, 0);
}

void startd_files_renew_access(StartdFiles *files)
{
	files->access_usec = 0;
	write_in(files, 0);
}
