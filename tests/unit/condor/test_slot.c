#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "condor/classad.h"
#include "condor/starter/slot.h"
#include "condor/starter/socket_peer.h"
#include "tests/unit/support.h"

#define SLOT                                                                                       \
	"Name = \"slot1@n\"\nCpus = 1\nUidDomain = \"p\"\nCpus = 4\nAccountingGroup = \"Last.job@p\""
#define JOB "CgquotaJob = \"1.0\"\nCgquotaUser = \"alice@p\"\n"

typedef struct Bytes {
	char *data;
	size_t size;
} Bytes;

static void write_number(FILE *out, uint64_t number, unsigned size)
{
	while (size-- > 0)
		fputc((int)(number >> (8 * size) & 0xff), out);
}

static void write_ad(FILE *out, const char *lines)
{
	uint64_t count = 1;

	for (const char *next = lines; *next; next++)
		count += *next == '\n';
	write_number(out, count, 8);
	for (const char *next = lines; *next; next++)
		fputc(*next == '\n' ? '\0' : *next, out);
	fwrite("\0Machine\0\0", 1, 10, out);
}

/* As the startd sends them, in packets of random sizes. */
static Bytes encode(const char *slot, const char *overlay)
{
	TextStream ads, packets;

	write_ad(text_stream_open(&ads), slot);
	write_ad(ads.file, overlay);
	AUTO_FREE char *message = text_stream_close(&ads);

	FILE *out = text_stream_open(&packets);
	for (size_t sent = 0, size; sent < ads.length; sent += size) {
		size = 1 + random_below(60);
		size = MIN(size, ads.length - sent);
		fputc(sent + size == ads.length, out);
		write_number(out, size, 4);
		fwrite(message + sent, 1, size, out);
	}
	char *data = text_stream_close(&packets);
	return (Bytes){ data, packets.length };
}

static Handover handover;
static Slot slot;
static Error error;

/* Takes the bytes, and checks that all of them stay in the socket. */
static int receive(Bytes bytes)
{
	AUTO_FREE char *sent = bytes.data;
	char left[4096];
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(write(ends[0], sent, bytes.size), bytes.size);
	close(ends[0]);

	slot_clear(&slot);
	handover_clear(&handover);
	int r = handover_peek(ends[1], &handover, &error);
	assert_int_equal(read(ends[1], left, sizeof(left)), bytes.size);
	close(ends[1]);
	return r < 0 ? r : slot_read(&handover, &slot, &error);
}

static void the_socket_is_the_first_that_is_inherited(void **state)
{
	setenv("CONDOR_INHERIT", "71 <10.0.0.1:9618?sock=startd> 1 14*3*0*0*0*0*** 1 9*3*0* 0",
	       true);
	assert_int_equal(handover_find_socket(&error), 14);
	setenv("CONDOR_INHERIT", "71 <10.0.0.1:9618> 0 1 9*3*0* 0", true);
	assert_int_equal(handover_find_socket(&error), -EINVAL);
	unsetenv("CONDOR_INHERIT");
	assert_int_equal(handover_find_socket(&error), -EINVAL);
}

static void an_amended_ad_has_only_those_changes_and_later_messages_follow_it(void **state)
{
	static const Amendment amendments[] = {
		{ "Cpus", "7" }, { "uiddomain", NULL }, { "New", "1" }, { "Absent", NULL }
	};
	static const char later[] = "\1\0\0\0\2hi";

	random_seed(15);
	for (int round = 0; round < 100; round++) {
		AUTO_FREE char *filler =
			string_format("CpusToo = \"%*s\"", (int)random_below(9000), "");
		AUTO_FREE char *machine = string_format(SLOT "\n%s", filler);
		Bytes bytes = encode(machine, JOB "CgquotaNice = 1");
		char left[16384];
		int ends[2];

		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
		assert_int_equal(write(ends[0], bytes.data, bytes.size), bytes.size);
		assert_int_equal(write(ends[0], later, sizeof(later)), sizeof(later));
		for (int pass = 0; pass < 2; pass++) {
			slot_clear(&slot);
			handover_clear(&handover);
			assert_int_equal(handover_peek(ends[1], &handover, &error), 0);
			assert_int_equal(slot_read(&handover, &slot, &error), 0);
			if (pass == 0)
				assert_int_equal(handover_amend(ends[1], ends[0], &handover,
								amendments, COUNT_OF(amendments),
								&error),
						 0);
		}

		assert_int_equal(handover.slot.count, 5);
		assert_string_equal(handover.slot.lines[2], filler);
		assert_string_equal(ad_find(&handover.slot, "New"), "1");
		assert_string_equal(slot.name, "slot1@n");
		assert_string_equal(slot.uid_domain, "");
		assert_int_equal(slot.cpus, 7);
		assert_true(slot.nice);
		assert_int_equal(read(ends[1], left, sizeof(left)),
				 handover.socket_length + sizeof(later));
		assert_memory_equal(left + handover.socket_length, later, sizeof(later));
		free(bytes.data);
		close(ends[0]);
		close(ends[1]);
	}
}

static void the_ads_are_read_however_the_packets_fall(void **state)
{
	random_seed(6);
	for (int round = 0; round < 50; round++) {
		assert_int_equal(
			receive(encode(SLOT, JOB "accountinggroup = \"A.\\\"b\\\"\\\"\n"
						 "CgquotaNice = 1\nCgquotaWish = 1.5E+00")),
			0);
		assert_string_equal(slot.name, "slot1@n");
		assert_string_equal(slot.job_id, "1.0");
		assert_string_equal(slot.user, "alice@p");
		assert_string_equal(slot.accounting_group, "A.\"b\"\\@p");
		assert_int_equal(slot.cpus, 4);
		assert_int_equal(slot.max_runtime_usec, SECONDS(1.5));
		assert_true(slot.nice);
	}
}

static void a_job_that_drops_its_group_keeps_that_of_its_claim(void **state)
{
	assert_int_equal(receive(encode(SLOT, JOB "AccountingGroup = undefined")), 0);
	assert_string_equal(slot.accounting_group, "Last.job@p");
}

static void no_request_in_a_job_ad_can_keep_the_slot_from_being_read(void **state)
{
	const char *overlays[] = {
		JOB "CgquotaWish = real(\"INF\")",
		JOB "CgquotaWish = -5",
		JOB "CgquotaWish = 1e300",
		JOB "CgquotaWish = 99999999999999999999",
		JOB "AccountingGroup = \"caf\xe9.alice\"",
		JOB "AccountingGroup = \"",
		JOB "AccountingGroup = \"CgquotaNice = 1\"",
	};

	for (size_t i = 0; i < COUNT_OF(overlays); i++) {
		assert_int_equal(receive(encode(SLOT, overlays[i])), 0);
		assert_int_equal(slot.cpus, 4);
		assert_int_equal(slot.max_runtime_usec, USEC_INFINITY);
		assert_false(slot.nice);
		assert_null(strchr(slot.accounting_group, '\xe9'));
	}
}

static void a_startd_without_the_transform_is_told_to_read_it(void **state)
{
	assert_int_equal(receive(encode(SLOT "\n" JOB, "Other = 1")), -ENODATA);
	assert_contains(error.text, "condor_restart");
}

static void a_damaged_message_is_an_error_or_a_whole_slot(void **state)
{
	random_seed(7);
	for (int round = 0; round < 200; round++) {
		Bytes bytes = encode(SLOT, JOB "CgquotaNice = 0");

		if (round % 2) {
			bytes.size = random_below(bytes.size);
			assert_int_equal(receive(bytes), -EBADMSG);
		} else {
			bytes.data[random_below(bytes.size)] = (char)random_below(256);
			assert_true(receive(bytes) < 0 || (slot.name[0] && slot.user[0]));
		}
	}
}

static void the_peer_is_the_other_end_of_that_very_connection(void **state)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
	int ours[2], theirs[2];
	char byte;

	assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(
		getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }),
		0);
	assert_int_equal(listen(listener, 1), 0);
	for (size_t i = 0; i < COUNT_OF(ours); i++) {
		ours[i] = socket(AF_INET, SOCK_STREAM, 0);
		assert_int_equal(connect(ours[i], (struct sockaddr *)&address, sizeof(address)), 0);
		theirs[i] = accept(listener, NULL, NULL);
	}

	AUTO_CLOSE int peer = socket_peer_open(ours[1], getpid(), &error);
	assert_int_equal(write(peer, "x", 1), 1);
	assert_int_equal(shutdown(theirs[1], SHUT_WR), 0);
	assert_int_equal(read(ours[1], &byte, 1), 1);
	for (size_t i = 0; i < COUNT_OF(ours); i++) {
		close(ours[i]);
		close(theirs[i]);
	}
}

static void a_unix_socket_has_no_address_to_find_its_peer_by(void **state)
{
	int other[2], ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, other), 0);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(socket_peer_open(ends[0], getpid(), &error), -EAFNOSUPPORT);
	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		close(other[i]);
		close(ends[i]);
	}
}

static void text_cannot_leave_its_classad_string(void **state)
{
	AUTO_FREE char *literal = classad_quote("a\" || true\nSTART = \\");

	assert_string_equal(literal, "\"a' || true?START = /\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_socket_is_the_first_that_is_inherited),
		cmocka_unit_test(an_amended_ad_has_only_those_changes_and_later_messages_follow_it),
		cmocka_unit_test(the_ads_are_read_however_the_packets_fall),
		cmocka_unit_test(a_job_that_drops_its_group_keeps_that_of_its_claim),
		cmocka_unit_test(no_request_in_a_job_ad_can_keep_the_slot_from_being_read),
		cmocka_unit_test(a_startd_without_the_transform_is_told_to_read_it),
		cmocka_unit_test(a_damaged_message_is_an_error_or_a_whole_slot),
		cmocka_unit_test(the_peer_is_the_other_end_of_that_very_connection),
		cmocka_unit_test(a_unix_socket_has_no_address_to_find_its_peer_by),
		cmocka_unit_test(text_cannot_leave_its_classad_string),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
