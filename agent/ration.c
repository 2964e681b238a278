#include "agent/ration.h"

#include <sys/param.h>

#include "bpf/shared.h"
#include "common/duration.h"

#define CALLS_PER_SECOND 50
#define CALLS_AT_ONCE 500
#define BYTES_PER_SECOND (1 << 20)
#define BYTES_AT_ONCE (16 << 20)

/* A newcomer pushes out the user at its place, who then has a fresh ration. */
#define TABLE_SIZE 1024

/* Each time is when all that the user has had would be paid for, at the steady rate. */
typedef struct Ration {
	uid_t uid;
	uint64_t calls_paid_usec;
	uint64_t bytes_paid_usec;
} Ration;

static Ration *ration_of(uid_t uid, uint64_t now)
{
	static Ration rations[TABLE_SIZE];
	Ration *ration = &rations[uid % TABLE_SIZE];

	if (ration->uid != uid)
		*ration = (Ration){ .uid = uid };
	ration->calls_paid_usec = MAX(ration->calls_paid_usec, now);
	ration->bytes_paid_usec = MAX(ration->bytes_paid_usec, now);
	return ration;
}

bool ration_take_call(uid_t uid)
{
	if (uid < UID_PEOPLE_FIRST)
		return true;

	uint64_t now = now_usec(CLOCK_MONOTONIC);
	Ration *ration = ration_of(uid, now);
	if (ration->calls_paid_usec - now >= CALLS_AT_ONCE * USEC_PER_SEC / CALLS_PER_SECOND)
		return false;

	ration->calls_paid_usec += USEC_PER_SEC / CALLS_PER_SECOND;
	return true;
}

bool ration_has_bytes(uid_t uid)
{
	uint64_t now = now_usec(CLOCK_MONOTONIC);

	return uid < UID_PEOPLE_FIRST || ration_of(uid, now)->bytes_paid_usec - now <
						 BYTES_AT_ONCE * USEC_PER_SEC / BYTES_PER_SECOND;
}

void ration_take_bytes(uid_t uid, size_t bytes)
{
	if (uid >= UID_PEOPLE_FIRST)
		ration_of(uid, now_usec(CLOCK_MONOTONIC))->bytes_paid_usec +=
			bytes * USEC_PER_SEC / BYTES_PER_SECOND;
}
