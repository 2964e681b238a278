/* Sends the spool to central. It has its own thread, so a central that hangs delays no write. */
#pragma once

#include "agent/node/writer.h"
#include "agent/spool/uplink.h"

typedef struct Sender {
	const Writer *writer;
	Worker *worker;
	Uplink uplink;     /* belongs to the thread */
	unsigned failures; /* in a row */
	uint64_t retry_at_usec;

	/* The rest tells how the last report went. Times are monotonic. */
	Error error;                 /* empty if it went well */
	bool is_refused;             /* Central answered, and did not accept the report. */
	uint64_t delivered_usec;     /* 0 if no report has been delivered yet */
	uint64_t failing_since_usec; /* 0 if it went well */
	uint64_t set_aside;          /* since the agent started */
	OutboxCounts left;
	BootTime time;
	Release *releases; /* the claims that central wants released */
	size_t release_count;
	bool releases_changed; /* The main loop clears this. */
} Sender;

typedef void (*DoneHandler)(void *context, int result, const Error *error);

/* What the admin asks for with `cgquota flush`. */
typedef struct Flush {
	bool writes_off; /* Give up on the records that central still refuses. */
	DoneHandler done;
	void *context;
} Flush;

int sender_init(Sender *sender, const Writer *writer, const char *site_path, Error *error);

/* A periodic report has a zeroed `flush`, and is skipped while central is slow or failing. A flush
 * is always sent, and includes the records that central has refused. */
void sender_send(Sender *sender, const NodeStatus *node, const Flush *flush);
