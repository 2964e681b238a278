/* HTCondor sends a message as packets. Each has a byte that says whether it is the last, and a
 * 32-bit length. An ad in it is a 64-bit count, that many strings, and two more for its types.
 * Numbers are big-endian, and strings end in NUL. */
#include "condor/starter/handover.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "common/memory.h"
#include "common/text.h"

#define PACKET_HEADER_SIZE 5
#define PACKET_SIZE_MAX 4096
#define COUNT_SIZE 8
#define TYPE_STRINGS 2
#define DRAIN_SIZE_MAX (2 * (size_t)HANDOVER_SIZE_MAX)

/* The startd sends the whole message before it starts this process, so no wait should be long. */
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
static void set_receive_minimum(int socket, size_t size)
{
	setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){ (int)size }, sizeof(int));
}

/* Copies what has arrived into `bytes`, once that is at least `size`. */
static int peek_at_least(int socket, size_t size, char *bytes, size_t *arrived, Error *error)
{
	if (size <= *arrived)
		return 0;
	if (size > HANDOVER_SIZE_MAX)
		return fail(error, -EMSGSIZE,
			    "the startd's ads for the job are over the limit of %d MiB",
			    HANDOVER_SIZE_MAX >> 20);

	set_receive_minimum(socket, size);
	poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, TIMEOUT_MSEC);
	set_receive_minimum(socket, 1);

	ssize_t got = recv(socket, bytes, HANDOVER_SIZE_MAX, MSG_PEEK | MSG_DONTWAIT);
	if (got < 0)
		return fail_errno(error, -errno, "cannot read the startd's socket");
	*arrived = (size_t)got;
	return *arrived < size ? fail(error, -EBADMSG, "the startd's message is cut short") : 0;
}

/* Puts the first message in the handover's bytes. */
static int peek_message(int socket, Handover *handover, Error *error)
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

		memcpy(handover->bytes + length, bytes + offset, size);
		length += size;
		offset += size;
	}
	handover->length = length;
	handover->socket_length = offset;
	return 0;
}

/* Moves `*cursor` past the ad. */
static bool read_ad(const char **cursor, const char *end, Ad *ad)
{
	if (end - *cursor < COUNT_SIZE)
		return false;

	uint64_t count = big_endian(*cursor, COUNT_SIZE);
	*cursor += COUNT_SIZE;
	for (uint64_t i = 0; i < count || i - count < TYPE_STRINGS; i++) {
		const char *terminator = memchr(*cursor, '\0', (size_t)(end - *cursor));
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
	int r = peek_message(socket, handover, error);
	if (r < 0)
		return r;

	const char *cursor = handover->bytes;
	const char *end = cursor + handover->length;
	if (!read_ad(&cursor, end, &handover->slot) || !read_ad(&cursor, end, &handover->overlay))
		return fail(error, -EBADMSG,
			    "the startd's message is not two ads. Is this a new HTCondor?");
	return 0;
}

/* The expression in the line, if the line is for that attribute. */
static const char *expression_of(const char *line, const char *name)
{
	const char *rest = text_after_any_case(line, name);

	return rest ? text_after(rest, " = ") : NULL;
}

static bool is_amended(const char *line, const Amendment *amendments, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (expression_of(line, amendments[i].name))
			return true;
	return false;
}

/* Returns the message with the slot's ad changed, which the caller frees. */
static char *amend_message(const Handover *handover, const Amendment *amendments, size_t count,
			   size_t *size)
{
	const char *line = handover->bytes + COUNT_SIZE;
	TextStream message;
	FILE *stream = text_stream_open(&message);
	uint64_t lines = 0;

	fwrite(&lines, COUNT_SIZE, 1, stream); /* filled in below */
	for (size_t i = 0; i < handover->slot.count; i++, line += strlen(line) + 1)
		if (!is_amended(line, amendments, count)) {
			fprintf(stream, "%s%c", line, '\0');
			lines++;
		}
	for (const Amendment *next = amendments; next < amendments + count; next++)
		if (next->expression) {
			fprintf(stream, "%s = %s%c", next->name, next->expression, '\0');
			lines++;
		}
	fwrite(line, 1, handover->length - (size_t)(line - handover->bytes), stream);

	char *bytes = text_stream_close(&message);
	memcpy(bytes, &(uint64_t){ htobe64(lines) }, COUNT_SIZE);
	*size = message.length;
	return bytes;
}

static void write_packets(FILE *stream, const char *message, size_t length)
{
	for (size_t done = 0, size; done < length; done += size) {
		size = MIN(length - done, PACKET_SIZE_MAX);
		fputc(done + size == length, stream);
		fwrite(&(uint32_t){ htobe32((uint32_t)size) }, sizeof(uint32_t), 1, stream);
		fwrite(message + done, 1, size, stream);
	}
}

/* The socket's blocking mode is shared with the startd, so this must not change it. */
static int send_all(int peer, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (poll(&(struct pollfd){ peer, POLLOUT, 0 }, 1, TIMEOUT_MSEC) == 0)
			return -ETIMEDOUT;

		ssize_t sent = send(peer, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0 && errno != EAGAIN)
			return -errno;
		done += (size_t)MAX(sent, 0);
	}
	return 0;
}

/* Newer releases of HTCondor send more messages after the first. To know when all have arrived,
 * this sends a random marker behind them. */
static int drain_socket(int socket, int peer, char bytes[DRAIN_SIZE_MAX], size_t *size)
{
	char marker[16];

	arc4random_buf(marker, sizeof(marker));
	int r = send_all(peer, marker, sizeof(marker));
	if (r < 0)
		return r;

	*size = 0;
	while (*size < sizeof(marker) ||
	       memcmp(bytes + *size - sizeof(marker), marker, sizeof(marker)) != 0) {
		poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, TIMEOUT_MSEC);
		ssize_t got = recv(socket, bytes + *size, DRAIN_SIZE_MAX - *size, MSG_DONTWAIT);
		if (got <= 0)
			return got < 0 ? -errno : -EBADMSG;
		*size += (size_t)got;
	}
	*size -= sizeof(marker);
	return 0;
}

int handover_amend(int socket, int peer, const Handover *handover, const Amendment *amendments,
		   size_t count, Error *error)
{
	size_t message_size, drained_size = 0;
	AUTO_FREE char *message = amend_message(handover, amendments, count, &message_size);
	AUTO_FREE char *drained = NEW(char, DRAIN_SIZE_MAX);
	TextStream amended;

	int r = drain_socket(socket, peer, drained, &drained_size);
	if (r < 0)
		return fail_errno(error, r, "cannot take the ads out of the startd's socket");

	write_packets(text_stream_open(&amended), message, message_size);
	fwrite(drained + handover->socket_length, 1, drained_size - handover->socket_length,
	       amended.file);
	AUTO_FREE char *packets = text_stream_close(&amended);

	/* Nothing reads the socket until this program has become the starter, so the kernel must
	 * make room for all of it. */
	set_receive_minimum(socket, amended.length);
	r = send_all(peer, packets, amended.length);
	set_receive_minimum(socket, 1);
	return r < 0 ? fail_errno(error, r, "cannot put the ads back into the startd's socket") : 0;
}

void handover_clear(Handover *handover)
{
	free(handover->slot.lines);
	free(handover->overlay.lines);
	free(handover->bytes);
	*handover = (Handover){ 0 };
}

/* A later line overrides an earlier one. */
const char *ad_find(const Ad *ad, const char *name)
{
	for (size_t i = ad->count; i-- > 0;) {
		const char *expression = expression_of(ad->lines[i], name);
		if (expression)
			return expression;
	}
	return NULL;
}
