#include "agent/node/sender.h"

#include <errno.h>
#include <malloc.h>

#include "agent/spool/spool.h"

typedef struct Send {
	Sender *sender;
	NodeStatus node;
	Flush flush;
	bool has_spool;

	/* The thread sets the rest. */
	Delivery delivery;
	BootTime time;
	int result;
	Error error;
} Send;

static int deliver(Send *send, Uplink *uplink, Error *error)
{
	uplink->is_urgent = send->flush.done != NULL;

	int r = uplink_deliver(uplink, &send->node, &send->delivery, error);
	if (r < 0 || !send->flush.writes_off || send->delivery.left.unbilled == 0)
		return r;

	free(TAKE(send->delivery.releases));
	r = outbox_write_off(uplink->spool, error);
	return r < 0 ? r : uplink_deliver(uplink, &send->node, &send->delivery, error);
}

/* This runs on the thread. */
static void run_send(void *context)
{
	Send *send = context;
	Uplink *uplink = &send->sender->uplink;

	if (send->has_spool && !uplink->spool)
		send->result =
			spool_open(send->sender->writer->spool_path, &uplink->spool, &send->error);
	if (send->result >= 0)
		send->result = deliver(send, uplink, &send->error);
	if (send->result >= 0)
		send->result = uplink_prune(uplink, &send->error);
	send->time = uplink->time;
}

static void store_outcome(Sender *sender, const Send *send)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);
	bool failed = send->result < 0;

	writer_track_outcome(sender->writer, "report to central", &send->error, send->result,
			     &sender->error);
	sender->failures = failed ? sender->failures + 1 : 0;
	sender->retry_at_usec = now + uplink_backoff_usec(sender->failures, arc4random() / 0x1p32);
	sender->is_refused = send->result == -EREMOTEIO;
	sender->left = send->delivery.left;
	sender->set_aside += send->delivery.set_aside;
	sender->time = send->time;
	if (!failed)
		sender->delivered_usec = now;
	if (!failed || sender->failing_since_usec == 0)
		sender->failing_since_usec = failed ? now : 0;
}

static void finish_send(void *context)
{
	AUTO_FREE Send *send = context;
	Sender *sender = send->sender;
	/* After a failure the releases are dropped, because central could not take them back. */
	size_t release_count = send->result < 0 ? 0 : send->delivery.release_count;

	store_outcome(sender, send);
	sender->releases_changed |= release_count > 0 || sender->release_count > 0;
	free(sender->releases);
	sender->releases = send->delivery.releases;
	sender->release_count = release_count;

	/* A backlog or a burst of jobs must not leave the agent large for good. */
	malloc_trim(0);
	const Error *failure =
		sender->writer->error.text[0] ? &sender->writer->error : &sender->error;
	if (send->flush.done)
		send->flush.done(send->flush.context, failure->text[0] ? -EIO : 0, failure);
}

void sender_send(Sender *sender, const NodeStatus *node, const Flush *flush)
{
	if (!flush->done && (worker_backlog(sender->worker) > 0 ||
			     now_usec(CLOCK_MONOTONIC) < sender->retry_at_usec))
		return;

	Send *send = NEW(Send, 1);
	*send = (Send){ sender, *node, *flush, .has_spool = sender->writer->is_open };
	worker_submit(sender->worker, run_send, finish_send, send);
}

int sender_init(Sender *sender, const Writer *writer, const char *site_path, Error *error)
{
	*sender = (Sender){ .writer = writer, .uplink.central.site_path = site_path };
	return worker_start(writer->jobs->context.loop, "uplink", &sender->worker, error);
}
