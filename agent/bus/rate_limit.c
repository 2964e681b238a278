#include "agent/bus/rate_limit.h"

#include <errno.h>
#include <sys/param.h>

#include "agent/bus/caller.h"
#include "bpf/shared.h"
#include "common/duration.h"

#define CALLS_PER_SECOND 50
#define CALLS_BURST 500
#define BYTES_PER_SECOND (1 << 20)
#define BYTES_BURST (16 << 20)

/* If two users share an entry, the later one evicts the other, whose bucket is then empty. */
#define TABLE_SIZE 1024

/* This is a leaky bucket. Each time says when it will have drained, at the steady rate. */
typedef struct Bucket {
	uid_t uid;
	uint64_t calls_drained_usec;
	uint64_t bytes_drained_usec;
} Bucket;

static Bucket *bucket_of(uid_t uid, uint64_t now)
{
	static Bucket buckets[TABLE_SIZE];
	Bucket *bucket = &buckets[uid % TABLE_SIZE];

	if (bucket->uid != uid)
		*bucket = (Bucket){ .uid = uid };
	bucket->calls_drained_usec = MAX(bucket->calls_drained_usec, now);
	bucket->bytes_drained_usec = MAX(bucket->bytes_drained_usec, now);
	return bucket;
}

int rate_limit_count_call(uid_t uid, Error *error)
{
	if (uid < UID_PEOPLE_FIRST)
		return 0;

	uint64_t now = now_usec(CLOCK_MONOTONIC);
	Bucket *bucket = bucket_of(uid, now);
	if (bucket->calls_drained_usec - now >= CALLS_BURST * USEC_PER_SEC / CALLS_PER_SECOND)
		return fail(error, -EBUSY, "You call cgquotad too often. Try again.");

	bucket->calls_drained_usec += USEC_PER_SEC / CALLS_PER_SECOND;
	return 0;
}

int rate_limit_check_bytes(uid_t uid, Error *error)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	if (uid >= UID_PEOPLE_FIRST && bucket_of(uid, now)->bytes_drained_usec - now >=
					       BYTES_BURST * USEC_PER_SEC / BYTES_PER_SECOND)
		return fail(error, -EBUSY, "You ask cgquotad for too much at once. Try again.");
	return 0;
}

int rate_limit_check_caller(sd_bus_message *call, uid_t *uid, Error *error)
{
	Caller caller = { 0 };

	int r = caller_identify(call, &caller, error);
	*uid = caller.uid;
	return r < 0 ? r : rate_limit_check_bytes(caller.uid, error);
}

void rate_limit_count_bytes(uid_t uid, size_t bytes)
{
	if (uid >= UID_PEOPLE_FIRST)
		bucket_of(uid, now_usec(CLOCK_MONOTONIC))->bytes_drained_usec +=
			bytes * USEC_PER_SEC / BYTES_PER_SECOND;
}
