#include "central/auth/tls_files.h"

#include <libgen.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/duration.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "os/file.h"
#include "os/worker.h"

/* It looks and does not wait for inotify, which misses a link's target and changes on NFS. */
#define LOOK_INTERVAL_USEC (2 * USEC_PER_SEC)
/* Central may not be allowed to see that the key has changed. */
#define RETRY_INTERVAL_USEC (30 * USEC_PER_SEC)
/* A list expires without any change to its file. */
#define RELOAD_INTERVAL_USEC USEC_PER_HOUR

#define KNOWN_LISTS_FILE "revocation-lists.pem"

typedef struct Source {
	uint64_t stamp;    /* of its files, from just before they were last read */
	uint64_t due_usec; /* when to read them even without a change */
	Error failure;
} Source;

/* The thread has all but the first three while it looks. */
typedef struct Watch {
	const Site *site;
	Worker *worker;
	sd_event_source *timer;

	Source identity, authority;
	Identity *new_identity;
	Authority *new_authority;
	char *known_lists, *known_lists_path;
	Error save_failure;
	char *problems;
} Watch;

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
static bool begin_reading(Source *source, uint64_t stamp, uint64_t interval_usec)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (stamp == source->stamp && now < source->due_usec)
		return false;
	*source = (Source){ stamp, .due_usec = usec_add(now, interval_usec) };
	return true;
}

static void plan_retry(Source *source, const char *kept, const Error *cause)
{
	source->due_usec = now_usec(CLOCK_MONOTONIC) + RETRY_INTERVAL_USEC;
	error_format(&source->failure, "Central keeps its earlier %s. %s", kept, cause->text);
}

/* In the unit's StateDirectory=, and without systemd beside the database. */
static char *find_known_lists(const Site *site)
{
	AUTO_FREE char *database =
		string_copy(site->database[0] == '/' ? site->database : DATABASE_PATH);
	const char *folder = getenv("STATE_DIRECTORY");

	return string_format("%s/" KNOWN_LISTS_FILE, folder ? folder : dirname(database));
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

/* On disk, so that a restart with a damaged list lets nobody back in. */
static void keep_lists(Watch *watch, const Authority *authority)
{
	char *lists = authority_export_lists(authority);

	if (!text_equal(lists, watch->known_lists) || error_or_null(&watch->save_failure)) {
		watch->save_failure = (Error){ "" };
		file_replace(watch->known_lists_path, lists, 0, &watch->save_failure);
	}
	free(watch->known_lists);
	watch->known_lists = lists;
	/* Parsing takes nearly 2 kB for each entry of a list, which malloc would keep. */
	malloc_trim(0);
}

static char *list_problems(const Watch *watch, const Authority *authority)
{
	const Error *failures[] = { &watch->identity.failure, &watch->authority.failure,
				    &watch->save_failure };
	char *text = NULL;
	size_t size;
	FILE *stream = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (error_or_null(failures[i]))
			fprintf(stream, "%s\n", failures[i]->text);
	for (size_t i = 0; i < authority->problem_count; i++)
		fprintf(stream, "%s\n", authority->problems[i]);
	return allocated(fclose(stream) != 0 ? NULL : text);
}

/* Each is logged once, when it appears. */
static void publish_problems(Watch *watch, const Authority *authority)
{
	AUTO_FREE char *problems = list_problems(watch, authority);
	const char *folder = getenv("RUNTIME_DIRECTORY");
	Error error;

	if (text_equal(problems, watch->problems))
		return;

	AUTO_FREE char *earlier = TAKE(watch->problems);
	watch->problems = string_copy(problems);
	for (char *rest = problems, *line; (line = strtok_r(rest, "\n", &rest));)
		if (!strstr(earlier, line))
			log_warning("%s", line);

	AUTO_FREE char *path = folder ? string_format("%s/" TLS_PROBLEMS_FILE, folder) : NULL;
	if (path && file_replace(path, watch->problems, 0, &error) < 0)
		log_warning("%s", error.text);
}

/* On the thread, since a grid's lists take seconds to parse. */
static void look(void *context)
{
	const TlsFiles *files = context;
	Watch *watch = files->watch;
	const Site *site = watch->site;
	Error error;

	if (begin_reading(&watch->authority, stamp_authority(site), RELOAD_INTERVAL_USEC) &&
	    authority_load(site, watch->known_lists, &watch->new_authority, &error) < 0)
		plan_retry(&watch->authority, "authority", &error);
	if (watch->new_authority)
		keep_lists(watch, watch->new_authority);

	if (begin_reading(&watch->identity, stamp_identity(site), USEC_INFINITY) &&
	    identity_load_renewed(site, &watch->new_identity, &error) < 0)
		plan_retry(&watch->identity, "certificate and key", &error);
	publish_problems(watch, watch->new_authority ? watch->new_authority : files->authority);
}

static void take_up(void *context)
{
	TlsFiles *files = context;
	Watch *watch = files->watch;

	if (watch->new_identity) {
		identity_unref(files->identity);
		files->identity = TAKE(watch->new_identity);
		log_info("Read %s/" CERTIFICATE_FILE " again. New connections get it.",
			 watch->site->certificates);
	}
	if (watch->new_authority) {
		authority_free(files->authority);
		files->authority = TAKE(watch->new_authority);
		files->generation++;
		log_info("Read %s/" AUTHORITY_FILE
			 " again. Authorities: %zu. Revocation lists: %zu.",
			 watch->site->certificates, files->authority->certificate_count,
			 files->authority->list_count);
	}
	sd_event_source_set_time_relative(watch->timer, LOOK_INTERVAL_USEC);
	sd_event_source_set_enabled(watch->timer, SD_EVENT_ONESHOT);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *context)
{
	TlsFiles *files = context;

	worker_submit(files->watch->worker, look, take_up, files);
	return 0;
}

int tls_files_load(TlsFiles *files, const Site *site, Error *error)
{
	Watch *watch = NEW(Watch, 1);

	*files = (TlsFiles){ .generation = 1, .watch = watch };
	watch->site = site;
	watch->problems = string_copy("");
	watch->known_lists_path = find_known_lists(site);
	watch->known_lists = read_known_lists(watch->known_lists_path);
	begin_reading(&watch->identity, stamp_identity(site), USEC_INFINITY);
	begin_reading(&watch->authority, stamp_authority(site), RELOAD_INTERVAL_USEC);

	int r = identity_load(site, &files->identity, error);
	if (r >= 0)
		r = authority_load(site, watch->known_lists, &files->authority, error);
	if (r < 0)
		return r;

	keep_lists(watch, files->authority);
	publish_problems(watch, files->authority);
	return 0;
}

int tls_files_watch(TlsFiles *files, sd_event *loop, Error *error)
{
	Watch *watch = files->watch;

	int r = worker_start(loop, "certificates", &watch->worker, error);
	if (r < 0)
		return r;

	r = sd_event_add_time_relative(loop, &watch->timer, CLOCK_MONOTONIC, LOOK_INTERVAL_USEC, 0,
				       on_timer, files);
	return r < 0 ? fail_errno(error, r, "Cannot set up the event loop") : 0;
}

void tls_files_clear(TlsFiles *files)
{
	AUTO_FREE Watch *watch = files->watch;

	if (watch->worker)
		worker_drain(watch->worker);
	sd_event_source_disable_unref(watch->timer);
	free(watch->known_lists);
	free(watch->known_lists_path);
	free(watch->problems);
	identity_unref(files->identity);
	authority_free(files->authority);
}
