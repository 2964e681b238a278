/* Calls the agent as `cgquota run` never would.
 *
 *   admit command|slot PID   asks it to admit any process
 *   admit reused 1           the same for a process that has ended, and whose pid another now has
 *   admit many COUNT         runs so many jobs that end at once
 *   admit crowd COUNT        starts so many jobs that sleep, and leaves them
 *   admit flood SECONDS      calls as fast as the bus lets it, and waits for no answer
 *   admit unread COUNT       asks so many times for each large answer, reads none, and stays
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "common/text.h"
#include "protocol/bus.h"

static const uint64_t one = 1;
static sd_bus *bus;

static int admit_command(int pidfd, Error *error)
{
	return agent_call(&bus, "AdmitCommand", NULL, error, "hssttb", pidfd, "", "", one,
			  USEC_INFINITY, false);
}

static pid_t start_idler(void)
{
	pid_t child = fork();

	if (child == 0) {
		pause();
		_exit(EXIT_FAILURE);
	}
	return child;
}

static void end_idler(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static int admit_reused(Error *error)
{
	pid_t first = start_idler();
	int pidfd = pidfd_open(first, 0);

	end_idler(first);
	for (;;) {
		AUTO_CLOSE int last_pid =
			open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);
		if (dprintf(last_pid, "%d", first - 1) < 0)
			return fail(error, -1, "Cannot choose a pid");

		pid_t second = start_idler();
		int r = second == first ? admit_command(pidfd, error) : 0;
		end_idler(second);
		if (second == first)
			return r;
	}
}

static int admit_many(uint64_t count, bool stay, Error *error)
{
	int r = 0;

	for (; r >= 0 && count > 0; count--) {
		pid_t child = start_idler();
		AUTO_CLOSE int pidfd = pidfd_open(child, 0);

		r = admit_command(pidfd, error);
		if (!stay)
			end_idler(child);
	}
	return r;
}

static int flood(uint64_t seconds)
{
	uint64_t end = now_usec(CLOCK_MONOTONIC) + seconds * USEC_PER_SEC, calls = 0;
	int r = sd_bus_open_system(&bus);

	for (; r >= 0 && now_usec(CLOCK_MONOTONIC) < end; calls++) {
		r = sd_bus_call_method_async(bus, NULL, AGENT_BUS_NAME, AGENT_OBJECT,
					     AGENT_INTERFACE, "GetStatus", NULL, NULL, "");
		if (r >= 0)
			r = sd_bus_flush(bus);
	}
	printf("%lu calls\n", (unsigned long)calls);
	return r;
}

static int ask_without_waiting(const char *method, const char *types)
{
	AUTO(sd_bus_message_unref) sd_bus_message *call = NULL;
	uint64_t cookie;

	int r = sd_bus_message_new_method_call(bus, &call, AGENT_BUS_NAME, AGENT_OBJECT,
					       AGENT_INTERFACE, method);
	if (r >= 0)
		r = sd_bus_message_append(call, types, true);
	/* Without a place for the cookie, the call would say that it wants no answer. */
	if (r >= 0)
		r = sd_bus_send(bus, call, &cookie);
	return r < 0 ? r : sd_bus_flush(bus);
}

/* The bus keeps only so much for one connection, and lets it wait for only so many answers. */
static int leave_unread(uint64_t count)
{
	int r = 0;

	for (uint64_t i = 0; r >= 0 && i < count; i++) {
		if (i % 50 == 0)
			r = sd_bus_open_system(&bus);
		if (r >= 0)
			r = ask_without_waiting("ListJobs", "b");
		if (r >= 0)
			r = ask_without_waiting("GetAccess", "");
	}
	if (r < 0)
		return r;
	puts("asked");
	fflush(stdout);
	return pause();
}

int main(int argc, char **argv)
{
	Error error = { "The bus failed" };
	uint64_t number;
	int r;

	if (argc != 3 || !text_to_count(argv[2], 1, INT32_MAX, &number))
		return 2;

	if (text_equal(argv[1], "reused"))
		r = admit_reused(&error);
	else if (text_equal(argv[1], "many") || text_equal(argv[1], "crowd"))
		r = admit_many(number, text_equal(argv[1], "crowd"), &error);
	else if (text_equal(argv[1], "flood"))
		r = flood(number);
	else if (text_equal(argv[1], "unread"))
		r = leave_unread(number);
	else if (text_equal(argv[1], "slot"))
		r = agent_call(&bus, "AdmitSlot", NULL, &error, "hsstsssttb",
			       pidfd_open((pid_t)number, 0), "slot1@node1", "1.0", one, "bob", "",
			       "", one, USEC_INFINITY, false);
	else
		r = admit_command(pidfd_open((pid_t)number, 0), &error);
	if (r < 0)
		puts(error.text);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
