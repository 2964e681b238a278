#include "agent/bus/admit.h"

#include <errno.h>
#include <inttypes.h>

#include "agent/bus/caller.h"
#include "agent/bus/reply.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "os/process.h"
#include "os/users.h"
#include "policy/job/admission.h"

/* While this many requests wait, callers other than root are refused at once. */
#define ADMISSIONS_WAITING_MAX 256

/* One request to admit a job. The texts and the pidfd belong to `call`. */
typedef struct Admission {
	Admitter *admitter;
	Policy *policy;
	sd_bus_message *call;
	Caller caller;
	int pidfd;

	const char *user; /* of a command; empty for the caller */
	Request request;
	Record record;
	SavedState saved;

	Placement placement;
	int result;
	Error error;
} Admission;

static Admission *admission_new(Admitter *admitter, sd_bus_message *call)
{
	Admission *admission = NEW(Admission, 1);

	admission->admitter = admitter;
	admission->policy = policy_ref(admitter->node->jobs.context.policy);
	admission->call = sd_bus_message_ref(call);
	return admission;
}

static void admission_free(Admission *admission)
{
	policy_unref(admission->policy);
	sd_bus_message_unref(admission->call);
	free(admission);
}

DEFINE_AUTO(Admission, admission_free);

static bool has_scheduler(const Admission *admission)
{
	return job_kind_of(&admission->record)->has_scheduler;
}

static int identify_command_owner(Admission *admission, Error *error)
{
	bool by_root = admission->caller.uid == 0;
	Owner *owner = &admission->request.owner;
	Account account;

	int r = by_root && admission->user[0]
			? account_by_name(admission->user, &account, error)
			: account_by_uid(admission->caller.uid, &account, error);
	if (r < 0)
		return r;
	if (!by_root && admission->user[0] && !text_equal(admission->user, account.name))
		return fail(error, -EPERM, "Only root may run a job as another user.");

	*owner = (Owner){ .local = true };
	TEXT_COPY(owner->name, account.name);
	return by_root ? 0
		       : admission_check_run_user(admission->policy, owner, account_in_group,
						  error);
}

/* This runs on the NSS thread. */
static void decide(void *context)
{
	Admission *admission = context;

	if (!has_scheduler(admission))
		admission->result = identify_command_owner(admission, &admission->error);
	if (admission->result < 0)
		return;

	admission->result =
		admission_decide(admission->policy, &admission->request, account_in_group,
				 &admission->placement, &admission->error);
}

static int check_process(const Admission *admission, Error *error)
{
	const Caller *caller = &admission->caller;
	pid_t pid;

	int r = process_pid_of(admission->pidfd, &pid);
	if (r < 0)
		return fail(error, -EINVAL, "The descriptor is not the pidfd of a living process.");
	if (caller->uid != 0 && !process_belongs_to(pid, caller->uid))
		return fail(error, -EPERM, "Process %d is not yours.", pid);
	if (!scope_excludes(pid) || !scope_excludes(caller->pid))
		return fail(error, -EPERM,
			    "This is already inside a job, or its cgroup cannot be read. "
			    "A job cannot start another.");
	return 0;
}

/* A hold needs a live starter, so a refused slot gets a job too. That job is stopping from the
 * start, is in no group, and is free of charge. */
static void turn_into_refusal(Admission *admission)
{
	admission->record.state = JOB_STOPPING;
	admission->record.end_reason = END_REFUSED;
	admission->placement.group = policy_root(admission->policy);
	admission->placement.charge_factor = 0;
	TEXT_COPY(admission->record.reason, admission->error.text);
}

static int start_job(Admission *admission, Job **job, Error *error)
{
	const Placement *placement = &admission->placement;
	Record *record = &admission->record;
	Node *node = admission->admitter->node;

	if (placement->group && admission->result < 0 &&
	    !limits_are_enforced(&placement->limits, node->jobs.context.paused))
		record->observed = admission->result == -EACCES ? END_REFUSED : END_NONE;
	else if (admission->result == -EACCES && has_scheduler(admission))
		turn_into_refusal(admission);
	else if (admission->result < 0)
		return fail(error, admission->result, "%s", admission->error.text);

	int r = check_process(admission, error);
	if (r < 0)
		return r;

	TEXT_COPY(record->node, node->name);
	TEXT_COPY(record->boot, node->boot);
	owner_format(&admission->request.owner, record->user);
	record->nice = placement->nice;
	record->charge_factor = placement->charge_factor;
	admission->saved.limits = placement->limits;
	admission->saved.requested_runtime_usec = admission->request.requested_runtime_usec;
	return jobs_admit(&node->jobs, placement->group, record, &admission->saved,
			  admission->pidfd, job, error);
}

static void log_not_admitted(const Admission *admission, const Error *error)
{
	const Group *group = admission->placement.group;
	const Record *record = &admission->record;
	const char *requested = record->requested_group[0] ? record->requested_group : NO_GROUP;
	char user[NAME_SIZE] = "";

	if (admission->request.owner.name[0])
		owner_format(&admission->request.owner, user);
	log_write(LOG_NOTICE,
		  &(LogSubject){ 0, user, group ? group->name : requested, record->scheduler_job },
		  0, "Not admitting a job for uid %u: %s", admission->caller.uid, error->text);
}

static void finish_admission(void *context)
{
	AUTO(admission_free) Admission *admission = context;
	Error error;
	Job *job = NULL;

	int r = start_job(admission, &job, &error);
	if (!job) {
		admission->admitter->node->jobs.not_admitted++;
		log_not_admitted(admission, &error);
		reply_failure(admission->call, r, &error);
		return;
	}

	if (admission->result == -EACCES)
		log_job(job, LOG_NOTICE, 0, "%s: %s",
			job->record.observed ? "Observing only. Would have been refused"
					     : "Refused",
			admission->error.text);
	sd_bus_reply_method_return(admission->call, "tb", job->record.id,
				   job->record.end_reason == END_REFUSED);
}

static int check_request(Admission *admission, Error *error)
{
	const Writer *writer = &admission->admitter->node->writer;
	uint64_t usec = admission->request.requested_runtime_usec;

	if (admission->record.cpus < 1 || admission->record.cpus > JOB_CPUS_MAX)
		return fail(error, -EINVAL, "A job has from 1 to %d cpus, not %" PRIu64 ".",
			    JOB_CPUS_MAX, admission->record.cpus);
	if (usec == 0 || (usec > DURATION_MAX_USEC && usec != USEC_INFINITY))
		return fail(
			error, -EINVAL,
			"A runtime limit must be above zero and at most 100 years, or infinity.");

	/* Without the spool, the new job could get the id of an old one. */
	if (!writer->is_open)
		return fail(error, -EAGAIN, "The spool cannot be opened. %s", writer->error.text);

	int r = caller_identify(admission->call, &admission->caller, error);
	if (r < 0 || admission->caller.uid == 0)
		return r;
	if (has_scheduler(admission))
		return fail(error, -EPERM, "Only root may state a job's owner and slot.");
	if (worker_backlog(admission->admitter->nss) >= ADMISSIONS_WAITING_MAX)
		return fail(error, -EBUSY, "Too many jobs wait for admission. Try again.");
	return 0;
}

static int skip_lookup(const char *user, const char *group, Error *error)
{
	return fail(error, -EAGAIN, "not looked up");
}

/* Most slots need no NSS, so they need not wait behind a request for which NSS hangs. */
static bool decide_at_once(Admission *admission)
{
	if (!has_scheduler(admission))
		return false;

	int r = admission_decide(admission->policy, &admission->request, skip_lookup,
				 &admission->placement, &admission->error);
	admission->result = r == -EAGAIN ? 0 : r;
	return r != -EAGAIN;
}

static int submit(Admission *taken)
{
	AUTO(admission_free) Admission *admission = taken;
	Worker *nss = admission->admitter->nss;
	Error error;

	int r = check_request(admission, &error);
	if (r < 0)
		return reply_failure(admission->call, r, &error);

	if (decide_at_once(admission))
		finish_admission(TAKE(admission));
	else
		worker_submit(nss, decide, finish_admission, TAKE(admission));
	return 1;
}

int admit_command(sd_bus_message *call, void *admitter, sd_bus_error *unused)
{
	AUTO(admission_free) Admission *admission = admission_new(admitter, call);
	Request *request = &admission->request;
	const char *group;
	int nice;

	int r = sd_bus_message_read(call, "hssttb", &admission->pidfd, &admission->user, &group,
				    &admission->record.cpus, &request->requested_runtime_usec,
				    &nice);
	if (r < 0)
		return r;

	request->group = group[0] ? group : NULL;
	request->nice = nice;
	TEXT_COPY(admission->record.requested_group, group);
	return submit(TAKE(admission));
}

int admit_slot(sd_bus_message *call, void *admitter, sd_bus_error *unused)
{
	AUTO(admission_free) Admission *admission = admission_new(admitter, call);
	Request *request = &admission->request;
	const char *slot, *scheduler_job, *owner, *local_domain;
	Error error;
	int nice;

	int r = sd_bus_message_read(call, "hsstsssttb", &admission->pidfd, &slot, &scheduler_job,
				    &admission->saved.activation, &owner, &local_domain,
				    &request->accounting_group, &admission->record.cpus,
				    &request->requested_runtime_usec, &nice);
	if (r < 0)
		return r;

	r = owner_parse(owner, local_domain, &request->owner, &error);
	if (r >= 0 &&
	    (slot[0] == '\0' || admission->saved.activation > UINT32_MAX * UINT64_C(1000)))
		r = fail(&error, -EINVAL,
			 "The slot needs a name, and its activation is a time in seconds.");
	if (r < 0)
		return reply_failure(call, r, &error);

	request->nice = nice;
	TEXT_COPY(admission->record.slot, slot);
	TEXT_COPY(admission->record.scheduler_job, scheduler_job);
	TEXT_COPY(admission->record.requested_group, request->accounting_group);
	return submit(TAKE(admission));
}
