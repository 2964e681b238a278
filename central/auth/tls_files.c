#include "central/auth/tls_files.h"

#include <malloc.h>
#include <sys/stat.h>

#include "common/duration.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "os/file.h"
#include "os/service.h"

/* Central polls, because inotify misses changes to a link's target and changes on NFS. */
#define POLL_INTERVAL_USEC (2 * USEC_PER_SEC)
/* A failed load is retried even without a change, because central may not see the key's file. */
#define RETRY_INTERVAL_USEC (30 * USEC_PER_SEC)
/* A revocation list expires without any change to its file. */
#define RELOAD_INTERVAL_USEC USEC_PER_HOUR

#define KNOWN_LISTS_FILE "revocation-lists.pem"

static uint64_t stamp_file(uint64_t stamp, const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	stamp = hash_number(hash_text(stamp, path), status.st_ino);
	stamp = hash_number(stamp, (uint64_t)status.st_size);
	stamp = hash_number(stamp, (uint64_t)status.st_ctim.tv_sec);
	return hash_number(stamp, (uint64_t)status.st_ctim.tv_nsec);
}

static uint64_t stamp_identity(const Site *site)
{
	AUTO_FREE char *certificate = string_format("%s/" CERTIFICATE_FILE, site->certificates);
	AUTO_FREE char *key = string_format("%s/" KEY_FILE, site->certificates);

	return stamp_file(stamp_file(HASH_START, certificate), key);
}

static uint64_t stamp_authority(const Site *site)
{
	uint64_t stamp = HASH_START;
	size_t count;
	AUTO_FREE char **paths = authority_list_files(site, &count);

	for (size_t i = 0; i < count; i++) {
		stamp = stamp_file(stamp, paths[i]);
		free(paths[i]);
	}
	return stamp;
}

/* Returns whether to read the source now. If so, it is due again after the interval. */
static bool begin_reading(TlsSource *source, uint64_t stamp, uint64_t interval_usec)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (stamp == source->stamp && now < source->due_usec)
		return false;
	*source = (TlsSource){ stamp, .due_usec = usec_add(now, interval_usec) };
	return true;
}

static void plan_retry(TlsSource *source, const char *kept, const Error *cause)
{
	source->due_usec = now_usec(CLOCK_MONOTONIC) + RETRY_INTERVAL_USEC;
	error_format(&source->failure, "Central keeps its earlier %s. %s", kept, cause->text);
}

static char *read_known_lists(const char *path)
{
	gnutls_datum_t data = { 0 };

	if (access(path, F_OK) == 0 && gnutls_load_file(path, &data) < 0)
		log_error("Cannot read %s. Only the lists in the authority's files count.", path);

	char *text = allocated(strndup(data.data ? (const char *)data.data : "", data.size));
	gnutls_free(data.data);
	return text;
}

/* Saves the lists, so that a restart with a damaged list lets no revoked certificate back in. */
static void save_lists(TlsFiles *files, const Authority *authority)
{
	char *lists = authority_export_lists(authority);

	if (!text_equal(lists, files->known_lists) || error_or_null(&files->save_failure)) {
		files->save_failure = (Error){ "" };
		file_replace(files->known_lists_path, lists, 0, &files->save_failure);
	}
	free(files->known_lists);
	files->known_lists = lists;
	/* Parsing takes nearly 2 kB for each entry of a list, which malloc would keep. */
	malloc_trim(0);
}

static char *list_problems(const TlsFiles *files, const Authority *authority)
{
	const Error *failures[] = { &files->identity_source.failure,
				    &files->authority_source.failure, &files->save_failure };
	TextStream text;
	FILE *stream = text_stream_open(&text);

	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (error_or_null(failures[i]))
			fprintf(stream, "%s\n", failures[i]->text);
	for (size_t i = 0; i < authority->problem_count; i++)
		fprintf(stream, "%s\n", authority->problems[i]);
	return text_stream_close(&text);
}

/* Each problem is logged once, when it appears. */
static void publish_problems(TlsFiles *files, const Authority *authority)
{
	AUTO_FREE char *problems = list_problems(files, authority);
	const char *folder = getenv("RUNTIME_DIRECTORY");
	Error error;

	if (text_equal(problems, files->problems))
		return;

	AUTO_FREE char *earlier = TAKE(files->problems);
	files->problems = string_copy(problems);
	for (char *rest = problems, *line; (line = strtok_r(rest, "\n", &rest));)
		if (!strstr(earlier, line))
			log_warning("%s", line);

	AUTO_FREE char *path = folder ? string_format("%s/" TLS_PROBLEMS_FILE, folder) : NULL;
	if (path && file_replace(path, files->problems, 0, &error) < 0)
		log_warning("%s", error.text);
}

/* This runs on a thread, because a grid's revocation lists take seconds to parse. */
static void poll_files(void *context)
{
	TlsFiles *files = context;
	const Site *site = files->site;
	Error error;

	if (begin_reading(&files->authority_source, stamp_authority(site), RELOAD_INTERVAL_USEC) &&
	    authority_load(site, files->known_lists, &files->new_authority, &error) < 0)
		plan_retry(&files->authority_source, "authority", &error);
	if (files->new_authority)
		save_lists(files, files->new_authority);

	if (begin_reading(&files->identity_source, stamp_identity(site), USEC_INFINITY) &&
	    identity_load_renewed(site, &files->new_identity, &error) < 0)
		plan_retry(&files->identity_source, "certificate and key", &error);
	publish_problems(files, files->new_authority ? files->new_authority : files->authority);
}

static void on_polled(void *context)
{
	TlsFiles *files = context;

	if (files->new_identity) {
		identity_unref(files->identity);
		files->identity = TAKE(files->new_identity);
		log_info("Read %s/" CERTIFICATE_FILE " again. New connections get it.",
			 files->site->certificates);
	}
	if (files->new_authority) {
		authority_free(files->authority);
		files->authority = TAKE(files->new_authority);
		files->generation++;
		log_info("Read %s/" AUTHORITY_FILE
			 " again. Authorities: %zu. Revocation lists: %zu.",
			 files->site->certificates, files->authority->certificate_count,
			 files->authority->list_count);
	}
	sd_event_source_set_time_relative(files->timer, POLL_INTERVAL_USEC);
	sd_event_source_set_enabled(files->timer, SD_EVENT_ONESHOT);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *context)
{
	TlsFiles *files = context;

	worker_submit(files->worker, poll_files, on_polled, files);
	return 0;
}

int tls_files_start(TlsFiles *files, const Site *site, sd_event *loop, Error *error)
{
	*files = (TlsFiles){ site, .generation = 1 };
	files->problems = string_copy("");
	files->known_lists_path = service_state_path(
		KNOWN_LISTS_FILE, site->database[0] == '/' ? site->database : DATABASE_PATH);
	files->known_lists = read_known_lists(files->known_lists_path);
	begin_reading(&files->identity_source, stamp_identity(site), USEC_INFINITY);
	begin_reading(&files->authority_source, stamp_authority(site), RELOAD_INTERVAL_USEC);

	int r = identity_load(site, &files->identity, error);
	if (r >= 0)
		r = authority_load(site, files->known_lists, &files->authority, error);
	if (r < 0)
		return r;

	save_lists(files, files->authority);
	publish_problems(files, files->authority);

	r = worker_start(loop, "certificates", &files->worker, error);
	if (r < 0)
		return r;

	r = sd_event_add_time_relative(loop, &files->timer, CLOCK_MONOTONIC, POLL_INTERVAL_USEC, 0,
				       on_timer, files);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void tls_files_clear(TlsFiles *files)
{
	if (files->worker)
		worker_drain(files->worker);
	sd_event_source_disable_unref(files->timer);
	free(files->known_lists);
	free(files->known_lists_path);
	free(files->problems);
	identity_unref(files->identity);
	authority_free(files->authority);
}
