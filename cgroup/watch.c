/* The event loop polls each cgroup.events itself. inotify has a limit on watches that all of root's
 * programs share, and any of them can use it up. */
#include "cgroup/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "cgroup/files.h"
#include "common/map.h"
#include "common/memory.h"

typedef struct Child {
	sd_event_source *events;
	bool seen; /* in the present scan */
} Child;

struct Watch {
	sd_event *loop;
	int cgroup;
	const char *payload;
	void (*changed)(void *context);
	void *context;

	sd_event_source *job_events, *payload_events;
	Map children; /* Child, by inode: the cgroups directly below the payload */
	bool lacks_child;
};

DEFINE_AUTO(Watch, watch_free);

static int on_event(sd_event_source *source, int fd, uint32_t events, void *context);

/* The file stays ready until it is read, so the watch is edge-triggered. It fires once at first. */
static int watch_events(Watch *watch, int parent, const char *name, sd_event_source **source)
{
	AUTO_FREE char *file = string_format("%s/cgroup.events", name);
	AUTO_CLOSE int fd = openat(parent, file, O_RDONLY | O_CLOEXEC);

	int r = fd < 0 ? -errno
		       : sd_event_add_io(watch->loop, source, fd, EPOLLPRI | EPOLLET, on_event,
					 watch);
	if (r < 0)
		return r;
	take_fd(&fd);
	return sd_event_source_set_io_fd_own(*source, true);
}

static int watch_child(void *context, int parent, const char *name)
{
	Watch *watch = context;
	struct stat status;

	if (fstatat(parent, name, &status, 0) < 0)
		return errno == ENOENT ? 0 : -errno;

	AUTO_FREE char *key = string_format("%" PRIu64, (uint64_t)status.st_ino);
	Child *child = MAP_ENSURE(&watch->children, key, Child);
	child->seen = true;
	int r = child->events ? 0 : watch_events(watch, parent, name, &child->events);
	return r == -ENOENT ? 0 : r;
}

static void drop_unseen_children(Watch *watch)
{
	MAP_FOREACH (&watch->children, Child, child)
		if (child->seen) {
			child->seen = false;
		} else {
			sd_event_source_disable_unref(child->events);
			map_remove(&watch->children, child);
		}
}

/* A new cgroup raises no event. It matters only once the payload has filled, or another child has
 * emptied or frozen, and those do. */
static void scan_children(Watch *watch)
{
	AUTO_CLOSE int payload = cgroupfs_open(watch->cgroup, watch->payload);

	watch->lacks_child = payload < 0 || cgroupfs_each_child(payload, watch_child, watch) < 0;
	drop_unseen_children(watch);
}

static int on_event(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Watch *watch = context;

	if (watch->payload)
		scan_children(watch);
	watch->changed(watch->context);
	return 0;
}

int watch_new(sd_event *loop, int cgroup, const char *payload, void (*changed)(void *context),
	      void *context, Watch **watch)
{
	AUTO(watch_free) Watch *made = NEW(Watch, 1);

	*made = (Watch){ .loop = loop,
			 .cgroup = cgroup,
			 .payload = payload,
			 .changed = changed,
			 .context = context };
	int r = watch_events(made, cgroup, ".", &made->job_events);
	if (r >= 0 && payload)
		r = watch_events(made, cgroup, payload, &made->payload_events);
	if (r < 0)
		return r;

	*watch = TAKE(made);
	return 0;
}

bool watch_is_complete(const Watch *watch)
{
	return !watch->lacks_child;
}

void watch_free(Watch *watch)
{
	if (!watch)
		return;
	drop_unseen_children(watch);
	sd_event_source_disable_unref(watch->job_events);
	sd_event_source_disable_unref(watch->payload_events);
	free(watch);
}
