/* HTCondor sends a message as packets. Each has a byte that says whether it is the last, and a
 * 32-bit length. An ad in it is a 64-bit count, that many strings, and two more for its types.
 * Numbers are big-endian, and strings end in NUL. */
#include "condor/handover.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "common/memory.h"
#include "common/text.h"

#define PACKET_HEADER_SIZE 5
#define COUNT_SIZE 8
#define TYPE_STRINGS 2

/* The startd has sent it all before it starts this process. */
#define TIMEOUT_MSEC 20000

/* The variable holds the parent's pid and address, then a kind and a state for each socket. A
 * state starts with the descriptor. */
int handover_find_socket(Error *error)
{
	const char *inherited = getenv("CONDOR_INHERIT");
	char digits[10];
	uint64_t socket;

	if (!inherited || sscanf(inherited, "%*s %*s 1 %9[0-9]", digits) != 1 ||
	    !text_to_count(digits, 0, INT_MAX, &socket))
		return fail(
			error, -EINVAL,
			"No startd started this program, which is for HTCondor's STARTER setting");
	return (int)socket;
}

static uint64_t big_endian(const char *bytes, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << CHAR_BIT | (unsigned char)bytes[i];
	return number;
}

/* Makes poll() wait for that many bytes, and the kernel make room for them. */
static void set_low_mark(int socket, size_t size)
{
	setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){ (int)size }, sizeof(int));
}

/* Copies what has arrived into `bytes`, once that is at least `size`. */
static int peek_at_least(int socket, size_t size, char *bytes, size_t *arrived, Error *error)
{
	if (size <= *arrived)
		return 0;
	if (size > HANDOVER_SIZE_MAX)
		return fail(error, -EMSGSIZE, "the startd's ads for it pass %d MiB",
			    HANDOVER_SIZE_MAX >> 20);

	set_low_mark(socket, size);
	poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, TIMEOUT_MSEC);
	set_low_mark(socket, 1);

	ssize_t got = recv(socket, bytes, HANDOVER_SIZE_MAX, MSG_PEEK | MSG_DONTWAIT);
	if (got < 0)
		return fail_errno(error, -errno, "cannot read the startd's socket");
	*arrived = (size_t)got;
	return *arrived < size ? fail(error, -EBADMSG, "the startd's message is cut short") : 0;
}

/* Returns the length of the first message, which it puts in `message`. */
static int peek_message(int socket, char *message, Error *error)
{
	AUTO_FREE char *bytes = NEW(char, HANDOVER_SIZE_MAX);
	size_t arrived = 0, offset = 0, length = 0;

	for (bool last = false; !last;) {
		int r = peek_at_least(socket, offset + PACKET_HEADER_SIZE, bytes, &arrived, error);
		if (r < 0)
			return r;

		size_t size = big_endian(bytes + offset + 1, PACKET_HEADER_SIZE - 1);
		last = bytes[offset] != 0;
		offset += PACKET_HEADER_SIZE;
		r = peek_at_least(socket, offset + size, bytes, &arrived, error);
		if (r < 0)
			return r;

		memcpy(message + length, bytes + offset, size);
		length += size;
		offset += size;
	}
	return (int)length;
}

/* Moves `*cursor` past the ad. */
static bool read_ad(char **cursor, const char *end, Ad *ad)
{
	if (end - *cursor < COUNT_SIZE)
		return false;

	uint64_t count = big_endian(*cursor, COUNT_SIZE);
	*cursor += COUNT_SIZE;
	for (uint64_t i = 0; i < count || i - count < TYPE_STRINGS; i++) {
		char *terminator = memchr(*cursor, '\0', (size_t)(end - *cursor));
		if (!terminator)
			return false;
		if (i < count)
			APPEND(ad->lines, ad->count, *cursor);
		*cursor = terminator + 1;
	}
	return true;
}

int handover_peek(int socket, Handover *handover, Error *error)
{
	*handover = (Handover){ .bytes = NEW(char, HANDOVER_SIZE_MAX) };
	int length = peek_message(socket, handover->bytes, error);
	if (length < 0)
		return length;

	char *cursor = handover->bytes;
	const char *end = cursor + length;
	if (!read_ad(&cursor, end, &handover->slot) || !read_ad(&cursor, end, &handover->overlay))
		return fail(error, -EBADMSG,
			    "the startd's message is not two ads. Is this a new HTCondor?");
	return 0;
}

void handover_clear(Handover *handover)
{
	free(handover->slot.lines);
	free(handover->overlay.lines);
	free(handover->bytes);
	*handover = (Handover){ 0 };
}

/* A later line overrides an earlier one. */
char *ad_find(const Ad *ad, const char *name)
{
	static const char equals[] = " = ";

	for (size_t i = ad->count; i-- > 0;) {
		const char *rest = text_after(ad->lines[i], name);
		if (rest && text_after(rest, equals))
			return ad->lines[i] + strlen(name) + strlen(equals);
	}
	return NULL;
}
