/* cgquota-starter has the agent move it into a job's cgroup, and then executes condor_starter. The
 * real starter builds its own cgroup beside the one that it is in. So HTCondor's memory limits,
 * suspension and usage figures work as they do without cgquota. */
#include <errno.h>
#include <math.h>
#include <sys/pidfd.h>

#include "common/log.h"
#include "common/text.h"
#include "condor/classad.h"
#include "condor/starter/slot.h"
#include "condor/starter/socket_peer.h"
#include "os/options.h"
#include "policy/members.h"
#include "protocol/bus.h"

#define REAL_STARTER CONDOR_PREFIX "/sbin/condor_starter"

/* The agent's answer. */
typedef struct Admission {
	uint64_t id;
	int refused;
	json_t *job; /* as in `cgquota jobs`; NULL if the agent has died since the admission */
} Admission;

static void admission_clear(Admission *admission)
{
	json_decref(admission->job);
}

static json_t *get_job(sd_bus **bus, uint64_t id)
{
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const char *text;
	Error error;

	if (agent_call(bus, "GetJob", &reply, &error, "t", id) < 0 ||
	    sd_bus_message_read(reply, "s", &text) <= 0)
		return NULL;
	return json_loads(text, 0, NULL);
}

static int request_admission(const Slot *slot, Admission *admission, Error *error)
{
	AUTO(sd_bus_close_unref) sd_bus *bus = NULL;
	AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	AUTO_CLOSE int self = pidfd_open(getpid(), 0);

	if (self < 0)
		return fail_errno(error, -errno, "Cannot open a pidfd");

	int r = agent_call(&bus, "AdmitSlot", &reply, error, "hsstsssttb", self, slot->name,
			   slot->job_id, now_usec(CLOCK_REALTIME) / USEC_PER_SEC, slot->user,
			   slot->uid_domain, slot->accounting_group, slot->cpus,
			   slot->max_runtime_usec, (int)slot->nice);
	if (r < 0)
		return r;
	r = sd_bus_message_read(reply, "tb", &admission->id, &admission->refused);
	if (r < 0)
		return fail_errno(error, r, "Cannot read cgquotad's answer");

	admission->job = get_job(&bus, admission->id);
	return 0;
}

/* Only a live starter can hold a job. This hook keeps it from fetching or running any of the job's
 * code until the hold arrives. It is set for this starter alone, since in HTCondor 23 any such hook
 * also turns off memory limits. */
static void block_job_until_held(void)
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

/* The drop-in makes the starter pass these variables on to the job. */
static void set_job_environment(const json_t *job)
{
	AUTO_FREE char *limit = runtime_limit_of(job);

	setenv("CGQUOTA_GROUP", json_text_at(job, "group"), true);
	setenv("CGQUOTA_RUNTIME_LIMIT", limit ? limit : "infinity", true);
}

/* The starter writes the slot's ad to .machine.ad. The startd sent that ad before the job had a
 * limit, and the ad may still describe the slot's previous job. */
static int update_machine_ad(int socket, const Handover *handover, const Admission *admission,
			     Error *error)
{
	AUTO_FREE char *group =
		admission->job ? classad_quote(json_text_at(admission->job, "group")) : NULL;
	AUTO_FREE char *limit = runtime_limit_of(admission->job);
	const Amendment amendments[] = {
		{ "CgquotaGroup", group },      { "CgquotaRunTimeLimit", limit },
		{ "CgquotaJobId", NULL },       { "CgquotaJobStart", NULL },
		{ "CgquotaHoldSubCode", NULL }, { "CgquotaHoldReason", NULL },
	};
	AUTO_CLOSE int peer = socket_peer_open(socket, getppid(), error);

	if (peer >= 0)
		return handover_amend(socket, peer, handover, amendments, COUNT_OF(amendments),
				      error);
	log_write(LOG_WARNING, &(LogSubject){ .job = admission->id }, 0,
		  "The job's .machine.ad will lack its limit: %s", error->text);
	return 0;
}

static int enter_job(int socket, Handover *handover, Slot *slot, Admission *admission, Error *error)
{
	int r = handover_peek(socket, handover, error);
	if (r >= 0)
		r = slot_read(handover, slot, error);
	if (r >= 0)
		r = request_admission(slot, admission, error);
	if (r < 0)
		return r;

	if (admission->refused)
		block_job_until_held();
	if (admission->job)
		set_job_environment(admission->job);
	return update_machine_ad(socket, handover, admission, error);
}

/* Only the agent resolves the group, so this logs the name that the job asked for. */
static void log_failure(const Slot *slot, uint64_t id, const Error *error)
{
	LogSubject subject = { .job = id };
	char user[NAME_SIZE] = "";
	Owner owner;

	if (slot->accounting_group) {
		const char *requested = slot->accounting_group;

		if (owner_parse(slot->user, slot->uid_domain, &owner, &(Error){ "" }) >= 0)
			owner_format(&owner, user);
		subject =
			(LogSubject){ id, user, requested[0] ? requested : NO_GROUP, slot->job_id };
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
	__attribute__((cleanup(admission_clear))) Admission admission = { 0 };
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
		if (enter_job(socket, &handover, &slot, &admission, &error) < 0) {
			error_format(&error, "Sending a job back to the queue: %s", error.text);
			log_failure(&slot, admission.id, &error);
			return EXIT_FAILURE;
		}
	}

	execv(REAL_STARTER, argv);
	error_format(&error, "Cannot run " REAL_STARTER ": %m");
	log_failure(&slot, admission.id, &error);
	return EXIT_FAILURE;
}
