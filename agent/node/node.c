#include "agent/node/node.h"

#include <sys/utsname.h>
#include <systemd/sd-id128.h>

#include "cgroup/groups.h"
#include "cgroup/scope.h"
#include "common/text.h"
#include "os/process.h"
#include "policy/digest.h"

#define KEEPER_PROGRAM LIBEXECDIR "/cgquota-keeper"
#define STARTER_NAME "condor_starter"

typedef struct Reload {
	Node *node;
	DoneHandler done;
	void *context;
	Policy *policy;
	int result;
	Error error;
} Reload;

/* This runs on the loader's thread. */
static void read_policy(void *context)
{
	Reload *reload = context;

	reload->result =
		policy_load_next(reload->node->policy_paths, &reload->policy, &reload->error);
}

static void finish_reload(void *context)
{
	AUTO_FREE Reload *reload = context;
	Node *node = reload->node;

	if (reload->result >= 0) {
		size_t groups = reload->policy->group_count - 1;

		log_info("Loaded a policy of %zu group%s", groups, plural_s(groups));
		policy_digest(reload->policy, node->policy_digest);
		jobs_set_policy(&node->jobs, reload->policy);
		node->policy_error = (Error){ "" };
		node->access_changed = true;
	} else {
		log_error("Keeping the last good policy. %s", reload->error.text);
		node->policy_error = reload->error;
	}
	if (reload->done)
		reload->done(reload->context, reload->result, &reload->error);
}

void node_reload(Node *node, DoneHandler done, void *context)
{
	Reload *reload = NEW(Reload, 1);

	*reload = (Reload){ .node = node, .done = done, .context = context };
	worker_submit(node->policy_loader, read_policy, finish_reload, reload);
}

int node_set_paused(Node *node, bool paused, Error *error)
{
	if (paused == node->jobs.context.paused)
		return 0;

	int r = jobs_set_paused(&node->jobs, paused, error);
	node->access_changed |= r >= 0;
	return r;
}

/* Only a starter with -f has a job. A starter that a user runs is not part of the node's pool. */
static void count_if_unconfined(void *context, pid_t pid)
{
	AUTO_FREE char *cgroup = process_cgroup(pid);
	Node *node = context;

	if (!(cgroup && text_after(cgroup, SCOPE_CGROUP "/")) && process_started_as_root(pid) &&
	    process_has_option(pid, "-f"))
		node->unconfined++;
}

void node_check(Node *node)
{
	jobs_verify_shares(&node->jobs);

	int repairs = programs_repair(node->programs, &node->pin_error);
	if (repairs >= 0)
		node->pin_error = (Error){ "" };
	if (repairs > 0) {
		log_warning("Something removed %d pins from " KERNEL_PIN_FOLDER ". They are back.",
			    repairs);
		node->pin_repairs += (uint64_t)repairs;
	}

	node->unconfined = 0;
	process_each_named(STARTER_NAME, count_if_unconfined, node);
}

bool node_is_ready(const Node *node)
{
	return !node->jobs.shares.error.text[0] && !node->pin_error.text[0] &&
	       !node->writer.error.text[0];
}

NodeChanges node_process_changes(Node *node)
{
	JobChanges *jobs = &node->jobs.context.changes;

	writer_write_changes(&node->writer);
	if (jobs->shares)
		jobs_update_shares(&node->jobs);

	bool ready = node_is_ready(node);
	NodeChanges changes = {
		.slots = jobs->slots || node->sender.releases_changed || ready != node->was_ready,
		.access = node->access_changed,
	};
	jobs->slots = node->sender.releases_changed = node->access_changed = false;
	node->was_ready = ready;
	return changes;
}

static void read_name(Node *node)
{
	struct utsname system;

	uname(&system);
	TEXT_COPY(node->name, system.nodename[0] ? system.nodename : "localhost");
}

void node_refresh(Node *node, bool is_flush)
{
	read_name(node);
	jobs_refresh(&node->jobs, is_flush);
}

int node_init(Node *node, sd_event *loop, const NodePaths *paths, Error *error)
{
	sd_id128_t boot;

	int r = sd_id128_get_boot(&boot);
	if (r < 0)
		return fail_errno(error, r, "Cannot read the boot id");

	*node = (Node){ .policy_paths = &paths->policy };
	sd_id128_to_string(boot, node->boot);
	read_name(node);
	jobs_init(&node->jobs, loop, policy_load_first(&paths->policy, &node->policy_error));
	policy_digest(node->jobs.context.policy, node->policy_digest);

	r = worker_start(loop, "policy", &node->policy_loader, error);
	if (r >= 0)
		r = writer_init(&node->writer, &node->jobs, paths->spool, error);
	return r < 0 ? r : sender_init(&node->sender, &node->writer, paths->site, error);
}

/* A restart of the agent brings back the anchor, the keeper, and the scope if that has gone too. */
static int on_helper_exit(sd_event_source *source, int fd, uint32_t events, void *name)
{
	log_error("The %s of " SCOPE_UNIT " is gone. Restarting.", (const char *)name);
	return sd_event_exit(sd_event_source_get_event(source), EXIT_FAILURE);
}

static int load_bpf(Node *node, Error *error)
{
	AUTO_CLOSE int scope = scope_open_cgroup();

	int r = programs_load(scope, &node->programs, error);
	return r < 0 ? r : jobs_open_kernel(&node->jobs, error);
}

/* The old keeper is replaced last, so that it keeps working if this agent cannot start. */
int node_start(Node *node, Error *error)
{
	static char anchor_name[] = "anchor", keeper_name[] = "keeper";
	sd_event *loop = node->jobs.context.loop;

	int anchor = scope_open(KEEPER_PROGRAM, error);
	int r = anchor < 0 ? anchor : group_cgroups_init(error);
	if (r >= 0)
		r = load_bpf(node, error);
	int keeper = r < 0 ? r : scope_replace_keeper(KEEPER_PROGRAM, error);
	if (keeper < 0)
		return keeper;

	r = sd_event_add_io(loop, NULL, anchor, EPOLLIN, on_helper_exit, anchor_name);
	if (r >= 0)
		r = sd_event_add_io(loop, NULL, keeper, EPOLLIN, on_helper_exit, keeper_name);
	if (r < 0)
		return fail_errno(error, r, "Cannot set up the event loop");

	r = jobs_adopt(&node->jobs, error);
	/* If the spool cannot be opened, the limits are still enforced. Each report tries again. */
	if (r >= 0)
		writer_write_all_now(&node->writer);
	return r;
}

void node_stop(Node *node)
{
	jobs_measure(&node->jobs);
	writer_write_all_now(&node->writer);
}
