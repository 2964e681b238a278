/* sd-event's own inotify sources keep 4 KiB each for their paths, which came to a third of the
 * agent's memory. */
#include "cgroup/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "cgroup/files.h"
#include "common/memory.h"

struct Watch {
	Watcher *watcher;
	LIST_ENTRY(Watch) link;
	char *payload_path;
	void (*changed)(void *context);
	void *context;

	/* The job, the payload, the payload's folder, and then each child of the payload. */
	int *marks;
	size_t mark_count;
	size_t lasting_count;
	bool lacks_child;
};

DEFINE_AUTO(Watch, watch_free);

static int queue_fd(const Watch *watch)
{
	return sd_event_source_get_io_fd(watch->watcher->queue);
}

static int add_mark(Watch *watch, const char *path, uint32_t mask)
{
	int mark = inotify_add_watch(queue_fd(watch), path, mask);
	if (mark < 0)
		return -errno;

	APPEND(watch->marks, watch->mark_count, mark);
	return 0;
}

static void drop_marks(Watch *watch, size_t keep)
{
	while (watch->mark_count > keep)
		inotify_rm_watch(queue_fd(watch), watch->marks[--watch->mark_count]);
}

/* On the file itself: the kernel tells a folder's watcher only while the file's inode is cached. */
static int watch_events(Watch *watch, const char *path)
{
	AUTO_FREE char *file = string_format("%s/cgroup.events", path);

	return add_mark(watch, file, IN_MODIFY);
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

	drop_marks(watch, watch->lasting_count);
	return payload < 0 ? payload : cgroupfs_each_child(payload, watch_child, watch);
}

static int watch_payload(Watch *watch)
{
	int r = watch_events(watch, watch->payload_path);
	if (r >= 0)
		r = add_mark(watch, watch->payload_path, IN_CREATE);
	if (r < 0)
		return r;

	watch->lasting_count = watch->mark_count;
	return watch_children(watch);
}

/* After an overflow anything may have happened to anyone. */
static bool concerns(const Watch *watch, const struct inotify_event *event)
{
	for (size_t i = 0; i < watch->mark_count; i++)
		if (watch->marks[i] == event->wd)
			return true;
	return event->mask & IN_Q_OVERFLOW;
}

static void deliver(const Watcher *watcher, const struct inotify_event *event)
{
	Watch *watch;

	LIST_FOREACH (watch, &watcher->watches, link) {
		if (!concerns(watch, event))
			continue;
		if (watch->payload_path && event->mask & (IN_CREATE | IN_Q_OVERFLOW))
			watch->lacks_child = watch_children(watch) < 0;
		watch->changed(watch->context);
	}
}

/* A few events at a time, so that a flood of them delays no deadline. */
static int on_queue(sd_event_source *source, int fd, uint32_t events, void *watcher)
{
	struct inotify_event event;
	char bytes[sizeof(event) + NAME_MAX + 1];
	ssize_t size = read(fd, bytes, sizeof(bytes));

	for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(event) + event.len)) {
		memcpy(&event, bytes + at, sizeof(event));
		if (!(event.mask & IN_IGNORED))
			deliver(watcher, &event);
	}
	return 0;
}

static int open_queue(Watcher *watcher)
{
	AUTO_CLOSE int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	int r = fd < 0 ? -errno
		       : sd_event_add_io(watcher->loop, &watcher->queue, fd, EPOLLIN, on_queue,
					 watcher);
	if (r >= 0)
		take_fd(&fd);
	return r;
}

int watch_new(Watcher *watcher, const char *path, const char *payload,
	      void (*changed)(void *context), void *context, Watch **watch)
{
	int r = watcher->queue ? 0 : open_queue(watcher);
	if (r < 0)
		return r;

	AUTO(watch_free) Watch *made = NEW(Watch, 1);
	*made = (Watch){ .watcher = watcher, .changed = changed, .context = context };
	LIST_INSERT_HEAD(&watcher->watches, made, link);

	r = watch_events(made, path);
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
	drop_marks(watch, 0);
	LIST_REMOVE(watch, link);
	free(watch->marks);
	free(watch->payload_path);
	free(watch);
}
