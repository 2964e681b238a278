#include "policy/job/kind.h"

static const JobKind command = {
	.stop_verb = "Killed",
	.group_option = "run with --group",
	.runtime_option = "--max-runtime",
};

static const JobKind htcondor = {
	.has_scheduler = true,
	.has_starter = true,
	.stop_verb = "Held",
	.group_option = "submit with accounting_group =",
	.runtime_option = "+CgquotaMaxRuntime",
};

const JobKind *job_kind_of(const Record *record)
{
	return record->slot[0] ? &htcondor : &command;
}
