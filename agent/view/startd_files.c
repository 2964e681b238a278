#include "agent/view/startd_files.h"

#include "agent/view/status.h"
#include "common/text.h"
#include "os/live_file.h"
#include "policy/job/hold.h"
#include "protocol/bus.h"

#define RETRY_USEC USEC_PER_SEC

struct StartdFiles {
	const Node *node;
	sd_event_source *timer;
	int slots_fd, access_fd;
	char *slots_text;     /* as in the file; NULL if there is none */
	uint64_t access_usec; /* when that file was written; 0 while it is out of date */
	bool is_failing;
};

static json_t *describe_holds(const Node *node)
{
	json_t *holds = allocated(json_array());
	const Job *job;

	TAILQ_FOREACH (job, &node->jobs.list, link)
		if (job_awaits_hold(job))
			json_array_append_new(holds, fields_to_json(hold_fields, &job->record));
	return holds;
}

static json_t *describe_releases(const Node *node)
{
	json_t *releases = allocated(json_array());

	for (size_t i = 0; i < node_release_count(node); i++)
		json_array_append_new(releases,
				      fields_to_json(release_fields, &node->sender.releases[i]));
	return releases;
}

static int write_access(StartdFiles *files, Error *error)
{
	AUTO_FREE char *text = view_access(files->node, error);

	int r = live_file_write(AGENT_ACCESS_FILE, text ? text : "{}", &files->access_fd, error);
	if (r >= 0)
		files->access_usec = now_usec(CLOCK_MONOTONIC);
	return r;
}

static int write_slots(StartdFiles *files, Error *error)
{
	const Node *node = files->node;
	const JsonEntry entries[] = {
		{ "ready", json_boolean(node_is_ready(node)) },
		{ "access_version", json_integer((json_int_t)files->access_usec) },
		{ "holds", describe_holds(node) },
		{ "releases", describe_releases(node) },
	};
	AUTO_JSON json_t *slots =
		json_add_entries(allocated(json_object()), entries, COUNT_OF(entries));
	AUTO_FREE char *text = json_to_text(slots);

	if (files->slots_text && text_equal(text, files->slots_text))
		return 0;

	int r = live_file_write(AGENT_SLOTS_FILE, text, &files->slots_fd, error);
	free(files->slots_text);
	files->slots_text = r < 0 ? NULL : TAKE(text);
	return r;
}

static void write_in(StartdFiles *files, uint64_t usec)
{
	sd_event_source_set_time_relative(files->timer, usec);
	sd_event_source_set_enabled(files->timer, SD_EVENT_ONESHOT);
}

/* If the file of slots is missing, the feed acts as if the agent were down. So no hold is lost. */
static int on_timer(sd_event_source *timer, uint64_t now, void *context)
{
	StartdFiles *files = context;
	Error error;

	int access = files->access_usec == 0 ? write_access(files, &error) : 0;
	bool failed = write_slots(files, &error) < 0 || access < 0;
	if (failed && !files->is_failing)
		log_error("%s", error.text);
	files->is_failing = failed;
	if (failed)
		write_in(files, RETRY_USEC);
	return 0;
}

int startd_files_open(sd_event *loop, const Node *node, StartdFiles **files, Error *error)
{
	StartdFiles *opened = *files = NEW(StartdFiles, 1);

	*opened = (StartdFiles){ .node = node, .slots_fd = -1, .access_fd = -1 };
	int r = sd_event_add_time(loop, &opened->timer, CLOCK_MONOTONIC, 0, 1, on_timer, opened);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void startd_files_update(StartdFiles *files, NodeChanges changes)
{
	if (changes.access)
		files->access_usec = 0;
	if (changes.access || changes.slots)
		write_in(files, 0);
}
