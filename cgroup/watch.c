#include "cgroup/watch.h"

#include <errno.h>
#include <fcntl.h>

#include "cgroup/files.h"
#include "common/memory.h"

struct Watch {
	sd_event *loop;
	char *payload_path;
	void (*changed)(void *context);
	void *context;

	/* The job, the payload, the payload's folder, and then each child of the payload. */
	sd_event_source **sources;
	size_t source_count;
	size_t lasting_count;
	bool lacks_child;
};

DEFINE_AUTO(Watch, watch_free);

static int add_source(Watch *watch, const char *path, uint32_t mask,
		      sd_event_inotify_handler_t handler)
{
	sd_event_source *source;

	int r = sd_event_add_inotify(watch->loop, &source, path, mask, handler, watch);
	if (r >= 0)
		APPEND(watch->sources, watch->source_count, source);
	return r;
}

static void drop_sources(Watch *watch, size_t keep)
{
	while (watch->source_count > keep)
		sd_event_source_disable_unref(watch->sources[--watch->source_count]);
}

static int on_event(sd_event_source *source, const struct inotify_event *event, void *context)
{
	const Watch *watch = context;

	watch->changed(watch->context);
	return 0;
}

/* On the file itself: the kernel tells a folder's watcher only while the file's inode is cached. */
static int watch_events(Watch *watch, const char *path)
{
	AUTO_FREE char *file = string_format("%s/cgroup.events", path);

	return add_source(watch, file, IN_MODIFY, on_event);
}

static int watch_child(void *context, int parent, const char *name)
{
	Watch *watch = context;
	AUTO_FREE char *path = string_format("%s/%s", watch->payload_path, name);

	int r = watch_events(watch, path);
	return r < 0 && r != -ENOENT ? r : 0;
}

static int watch_children(Watch *watch)
{
	AUTO_CLOSE int payload = cgroupfs_open(AT_FDCWD, watch->payload_path);

	drop_sources(watch, watch->lasting_count);
	return payload < 0 ? payload : cgroupfs_each_child(payload, watch_child, watch);
}

static int on_new_child(sd_event_source *source, const struct inotify_event *event, void *context)
{
	Watch *watch = context;

	watch->lacks_child = watch_children(watch) < 0;
	return on_event(source, event, context);
}

static int watch_payload(Watch *watch)
{
	int r = watch_events(watch, watch->payload_path);
	if (r >= 0)
		r = add_source(watch, watch->payload_path, IN_CREATE, on_new_child);
	if (r < 0)
		return r;

	watch->lasting_count = watch->source_count;
	return watch_children(watch);
}

int watch_new(sd_event *loop, const char *path, const char *payload, void (*changed)(void *context),
	      void *context, Watch **watch)
{
	AUTO(watch_free) Watch *made = NEW(Watch, 1);

	*made = (Watch){ .loop = loop, .changed = changed, .context = context };
	int r = watch_events(made, path);
	if (r >= 0 && payload) {
		made->payload_path = string_format("%s/%s", path, payload);
		r = watch_payload(made);
	}
	if (r < 0)
		return r;

	*watch = TAKE(made);
	return 0;
}

bool watch_is_whole(const Watch *watch)
{
	return !watch->lacks_child;
}

void watch_free(Watch *watch)
{
	if (!watch)
		return;
	drop_sources(watch, 0);
	free(watch->sources);
	free(watch->payload_path);
	free(watch);
}
