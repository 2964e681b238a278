#include "doctor/machine.h"

#include "protocol/bus.h"

/* HTCondor's tools alone, or a package that nobody has started, are nothing to find fault with. */
static void read_condor(Machine *machine)
{
	Error error;

	int r = condor_setup_read(&machine->setup, &error);
	bool in_use =
		machine->setup.wired || unit_is_wanted(&machine->condor) || condor_is_running();

	if (r < 0 || !in_use)
		condor_setup_clear(&machine->setup);
	if (r < 0 && in_use)
		machine->setup_error = error;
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
	read_condor(machine);

	/* A machine with no other part to play is a node whose agent was forgotten. */
	machine->is_central = unit_is_wanted(&machine->central);
	machine->is_node =
		unit_is_wanted(&machine->agent) ||
		(machine->setup.wired && machine->setup.has_startd) ||
		!(machine->is_central || unit_is_wanted(&machine->feed) || machine->agent.masked);
	return 0;
}

void machine_clear(Machine *machine)
{
	json_decref(machine->status);
	condor_setup_clear(&machine->setup);
}
