#include "doctor/machine.h"

#include "common/text.h"
#include "condor/knobs.h"
#include "os/process.h"
#include "protocol/bus.h"

/* A condor_master that root did not start belongs to a user's personal pool. */
static void on_condor_master(void *is_running, pid_t pid)
{
	*(bool *)is_running |= process_started_as_root(pid);
}

static CondorSetup read_condor_setup(const Unit *unit)
{
	AUTO_KNOBS Map knobs = KNOBS("DAEMON_LIST", "CGQUOTA_CONFINABLE");
	Error error;

	int r = knobs_read("STARTD", &knobs, &error);
	const char *daemons = knob_text(&knobs, "DAEMON_LIST");
	CondorSetup setup = {
		.has_startd = knob_list_has(daemons, "STARTD"),
		.has_schedd = knob_list_has(daemons, "SCHEDD"),
		.has_negotiator = knob_list_has(daemons, "NEGOTIATOR"),
		.reads_drop_in = knob_text(&knobs, "CGQUOTA_CONFINABLE")[0],
	};
	process_each_named("condor_master", on_condor_master, &setup.is_running);

	/* An HTCondor that is only installed is not checked. */
	if (!setup.reads_drop_in && !unit_is_wanted(unit) && !setup.is_running)
		return (CondorSetup){ 0 };
	return r < 0 ? (CondorSetup){ .error = error } : setup;
}

int machine_read(Machine *machine, Error *error)
{
	int r = unit_read("cgquotad", &machine->agent, error);
	if (r >= 0)
		r = unit_read("cgquota-central", &machine->central, error);
	if (r >= 0)
		r = unit_read("cgquota-negotiator-feed", &machine->feed, error);
	if (r >= 0)
		r = unit_read("condor", &machine->condor, error);
	if (r < 0)
		return r;

	agent_ask("GetStatus", &machine->status, &machine->status_error, "");
	machine->setup = read_condor_setup(&machine->condor);

	/* A machine with no other role is taken to be a node whose agent was not enabled. */
	machine->is_central = unit_is_wanted(&machine->central);
	machine->is_node =
		unit_is_wanted(&machine->agent) ||
		(machine->setup.reads_drop_in && machine->setup.has_startd) ||
		!(machine->is_central || unit_is_wanted(&machine->feed) || machine->agent.masked);
	return 0;
}
