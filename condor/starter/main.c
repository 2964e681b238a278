/* cgquota-starter: stands in for condor_starter, has the agent place it in a job's cgroup, and then
 * becomes the real starter. That builds its own cgroup beside the one it finds itself in, so
 * HTCondor's memory limits, suspension and usage figures work as they do without cgquota. */
#include <errno.h>
#include <math.h>
#include <sys/pidfd.h>

#include "common/log.h"
#include "common/text.h"
#include "condor/classad.h"
#include "condor/starter/far_end.h"
#include "condor/starter/slot.h"
#include "os/options.h"
#include "policy/members.h"
#include "protocol/bus.h"

#define REAL_STARTER CONDOR_PREFIX "/sbin/condor_starter"

/* What the agent has made of the job. */
typedef struct Place {
	uint64_t id;
	int refused;
	json_t *job; /* as in `cgquota jobs`; NULL if the agent has died since the admission */
} Place;

static void place_clear(Place *place)
{
	json_decref(place->job);
}

static json_t *ask_about_job(sd_bus **bus, uint64_t id)
{
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const char *text;
	Error error;

	if (agent_call(bus, "GetJob", &reply, &error, "t", id) < 0 ||
	    sd_bus_message_read(reply, "s", &text) <= 0)
		return NULL;
	return json_loads(text, 0, NULL);
}

static int ask_for_place(const Slot *slot, Place *place, Error *error)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	AUTO_CLOSE int self = pidfd_open(getpid(), 0);

	if (self < 0)
		return fail_errno(error, -errno, "Cannot open a pidfd");

	int r = agent_call(&bus, "AdmitSlot", &reply, error, "hsstsssttb", self, slot->name,
			   slot->job_id, now_usec(CLOCK_REALTIME) / USEC_PER_SEC, slot->user,
			   slot->uid_domain, slot->accounting_group, slot->cpus, slot->wish_usec,
			   (int)slot->nice);
	if (r < 0)
		return r;
	r = sd_bus_message_read(reply, "tb", &place->id, &place->refused);
	if (r < 0)
		return fail_errno(error, r, "Cannot read cgquotad's answer");

	place->job = ask_about_job(&bus, place->id);
	return 0;
}

/* Only a live starter can hold a job. This hook keeps it from fetching or running any of the job's
 * code until the hold arrives. It is set for this starter alone, since in HTCondor 23 any such hook
 * also turns off memory limits. */
static void stall_until_held(void)
{
	setenv("_CONDOR_STARTER_JOB_HOOK_KEYWORD", "CGQUOTA", true);
	setenv("_CONDOR_CGQUOTA_HOOK_PREPARE_JOB_BEFORE_TRANSFER", LIBEXECDIR "/cgquota-await-hold",
	       true);
}

/* In whole seconds, or NULL for none. */
static char *runtime_limit_of(const json_t *job)
{
	const json_t *seconds = json_object_get(job, "max_runtime_seconds");

	return json_is_number(seconds) ? string_format("%.0f", floor(json_number_value(seconds)))
				       : NULL;
}

/* The drop-in has the starter pass these on. */
static void tell_environment(const json_t *job)
{
	AUTO_FREE char *limit = runtime_limit_of(job);

	setenv("CGQUOTA_GROUP", json_text_at(job, "group"), true);
	setenv("CGQUOTA_RUNTIME_LIMIT", limit ? limit : "infinity", true);
}

/* The starter writes the slot's ad to .machine.ad. The startd sent that ad before the job had a
 * limit, and with what the feed had said of the slot's last job. */
static int tell_machine_ad(int socket, const Handover *handover, const Place *place, Error *error)
{
	AUTO_FREE char *group =
		place->job ? classad_quote(json_text_at(place->job, "group")) : NULL;
	AUTO_FREE char *limit = runtime_limit_of(place->job);
	const Amendment amendments[] = {
		{ "CgquotaGroup", group },      { "CgquotaRunTimeLimit", limit },
		{ "CgquotaJobId", NULL },       { "CgquotaJobStart", NULL },
		{ "CgquotaHoldSubCode", NULL }, { "CgquotaHoldReason", NULL },
	};
	AUTO_CLOSE int far_end = far_end_open(socket, getppid(), error);

	if (far_end >= 0)
		return handover_amend(socket, far_end, handover, amendments, COUNT_OF(amendments),
				      error);
	log_write(LOG_WARNING, &(LogSubject){ .job = place->id }, 0,
		  "The job's .machine.ad will lack its limit: %s", error->text);
	return 0;
}

static int enter_job(int socket, Handover *handover, Slot *slot, Place *place, Error *error)
{
	int r = handover_peek(socket, handover, error);
	if (r >= 0)
		r = slot_read(handover, slot, error);
	if (r >= 0)
		r = ask_for_place(slot, place, error);
	if (r < 0)
		return r;

	if (place->refused)
		stall_until_held();
	if (place->job)
		tell_environment(place->job);
	return tell_machine_ad(socket, handover, place, error);
}

/* Only the agent resolves the group, so this has the name that the job asked for. */
static void log_failure(const Slot *slot, uint64_t id, const Error *error)
{
	LogSubject subject = { .job = id };
	char user[NAME_SIZE] = "";
	Owner owner;

	if (slot->accounting_group) {
		const char *asked = slot->accounting_group;

		if (owner_parse(slot->user, slot->uid_domain, &owner, &(Error){ "" }) >= 0)
			owner_format(&owner, user);
		subject = (LogSubject){ id, user, asked[0] ? asked : NO_GROUP, slot->job_id };
	}
	log_write(LOG_ERR, &subject, 0, "%s", error->text);
}

static const Usage usage = {
	.program = "cgquota-starter",
	.summary = "Move into a job's cgroup, and become condor_starter. "
		   "The startd runs this program as its STARTER.",
};

int main(int argc, char **argv)
{
	__attribute__((cleanup(handover_clear))) Handover handover = { 0 };
	__attribute__((cleanup(slot_clear))) Slot slot = { 0 };
	__attribute__((cleanup(place_clear))) Place place = { 0 };
	Error error;

	if (argc == 2 && text_after(argv[1], "--"))
		options_parse(&usage, argc, argv);

	/* With -classad the startd only asks what the starter can do. */
	if (argc != 2 || !text_equal(argv[1], "-classad")) {
		int socket = handover_find_socket(&error);
		if (socket < 0) {
			log_error("%s", error.text);
			return EXIT_FAILURE;
		}

		log_use_journal();
		if (enter_job(socket, &handover, &slot, &place, &error) < 0) {
			error_format(&error, "Sending a job back to the queue: %s", error.text);
			log_failure(&slot, place.id, &error);
			return EXIT_FAILURE;
		}
	}

	execv(REAL_STARTER, argv);
	error_format(&error, "Cannot run " REAL_STARTER ": %m");
	log_failure(&slot, place.id, &error);
	return EXIT_FAILURE;
}
