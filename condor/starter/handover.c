/* HTCondor sends a message as packets. Each has a byte that says whether it is the last, and a
 * 32-bit length. An ad in it is a 64-bit count, that many strings, and two more for its types.
 * Numbers are big-endian, and strings end in NUL. */
#include "condor/starter/handover.h"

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
	int r = peek_message(socket, handover, error);
	if (r < 0)
		return r;

	handover->original = memcpy(NEW(char, handover->length), handover->bytes, handover->length);

	char *cursor = handover->bytes;
	const char *end = cursor + handover->length;
	if (!read_ad(&cursor, end, &handover->slot) || !read_ad(&cursor, end, &handover->overlay))
		return fail(error, -EBADMSG,
			    "the startd's message is not two ads. Is this a new HTCondor?");
	return 0;
}

static void write_big_endian(FILE *stream, uint64_t number, size_t size)
{
	while (size-- > 0)
		fputc((unsigned char)(number >> CHAR_BIT * size), stream);
}

/* The expression in the line, if the line is for that attribute. */
static const char *expression_of(const char *line, const char *name)
{
	const char *rest = text_after_any_case(line, name);

	return rest ? text_after_any_case(rest, " = ") : NULL;
}

static bool is_amended(const char *line, const Amendment *amendments, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (expression_of(line, amendments[i].name))
			return true;
	return false;
}

typedef struct Buffer {
	char *bytes;
	size_t size;
} Buffer;

static void buffer_clear(Buffer *buffer)
{
	free(buffer->bytes);
}

#define AUTO_BUFFER __attribute__((cleanup(buffer_clear))) Buffer

static void close_buffer(FILE *stream)
{
	if (ferror(stream) || fclose(stream) != 0)
		allocated(NULL);
}

static Buffer amend_message(const Handover *handover, const Amendment *amendments, size_t count)
{
	const char *line = handover->original + COUNT_SIZE;
	Buffer message;
	FILE *stream = allocated(open_memstream(&message.bytes, &message.size));
	uint64_t lines = 0;

	write_big_endian(stream, 0, COUNT_SIZE);
	for (size_t i = 0; i < handover->slot.count; i++, line += strlen(line) + 1)
		if (!is_amended(line, amendments, count))
			lines += fprintf(stream, "%s%c", line, '\0') > 0;
	for (const Amendment *next = amendments; next < amendments + count; next++)
		if (next->expression)
			lines += fprintf(stream, "%s = %s%c", next->name, next->expression, '\0') >
				 0;
	fwrite(line, 1, handover->length - (size_t)(line - handover->original), stream);
	close_buffer(stream);

	for (size_t i = COUNT_SIZE; i-- > 0; lines >>= CHAR_BIT)
		message.bytes[i] = (char)lines;
	return message;
}

static void write_packets(FILE *stream, const Buffer *message)
{
	for (size_t done = 0, size; done < message->size; done += size) {
		size = MIN(message->size - done, PACKET_SIZE_MAX);
		fputc(done + size == message->size, stream);
		write_big_endian(stream, size, PACKET_HEADER_SIZE - 1);
		fwrite(message->bytes + done, 1, size, stream);
	}
}

/* The socket's mode is the startd's too, and must stay as it is. */
static int send_whole(int far_end, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (poll(&(struct pollfd){ far_end, POLLOUT, 0 }, 1, TIMEOUT_MSEC) == 0)
			return -ETIMEDOUT;

		ssize_t sent =
			send(far_end, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0 && errno != EAGAIN)
			return -errno;
		done += (size_t)MAX(sent, 0);
	}
	return 0;
}

/* Newer releases send more messages than the first. A marker that is sent behind them tells when
 * all have arrived. */
static int take_all(int socket, int far_end, Buffer *taken)
{
	char marker[16];
	const size_t room = 2 * (size_t)HANDOVER_SIZE_MAX;

	arc4random_buf(marker, sizeof(marker));
	int r = send_whole(far_end, marker, sizeof(marker));
	if (r < 0)
		return r;

	*taken = (Buffer){ NEW(char, room), 0 };
	while (taken->size < sizeof(marker) ||
	       memcmp(taken->bytes + taken->size - sizeof(marker), marker, sizeof(marker)) != 0) {
		poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, TIMEOUT_MSEC);
		ssize_t got =
			recv(socket, taken->bytes + taken->size, room - taken->size, MSG_DONTWAIT);
		if (got <= 0)
			return got < 0 ? -errno : -EBADMSG;
		taken->size += (size_t)got;
	}
	taken->size -= sizeof(marker);
	return 0;
}

int handover_amend(int socket, int far_end, const Handover *handover, const Amendment *amendments,
		   size_t count, Error *error)
{
	AUTO_BUFFER message = amend_message(handover, amendments, count);
	AUTO_BUFFER taken = { 0 };
	AUTO_BUFFER amended = { 0 };

	int r = take_all(socket, far_end, &taken);
	if (r < 0)
		return fail_errno(error, r, "cannot take the ads out of the startd's socket");

	FILE *stream = allocated(open_memstream(&amended.bytes, &amended.size));
	write_packets(stream, &message);
	fwrite(taken.bytes + handover->socket_length, 1, taken.size - handover->socket_length,
	       stream);
	close_buffer(stream);

	/* Nothing reads the socket until this program has become the starter. */
	set_low_mark(socket, amended.size);
	r = send_whole(far_end, amended.bytes, amended.size);
	set_low_mark(socket, 1);
	return r < 0 ? fail_errno(error, r, "cannot put the ads back into the startd's socket") : 0;
}

void handover_clear(Handover *handover)
{
	free(handover->slot.lines);
	free(handover->overlay.lines);
	free(handover->bytes);
	free(handover->original);
	*handover = (Handover){ 0 };
}

/* A later line overrides an earlier one. */
char *ad_find(const Ad *ad, const char *name)
{
	for (size_t i = ad->count; i-- > 0;) {
		const char *expression = expression_of(ad->lines[i], name);
		if (expression)
			return ad->lines[i] + (expression - ad->lines[i]);
	}
	return NULL;
}
