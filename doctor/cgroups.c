#include "doctor/cgroups.h"

#include "cgroup/files.h"
#include "cgroup/scope.h"
#include "common/cleanup.h"

void check_cgroups(Checkup *checkup)
{
	AUTO_CLOSE int scope = scope_open_cgroup();
	const char *withheld = scope < 0 ? NULL : cgroupfs_missing_controller(scope);
	Error error;

	checkup->topic = "cgroups";
	if (scope_check_kernel(&error) < 0)
		checkup_fail(
			checkup,
			"Boot with systemd.unified_cgroup_hierarchy=1, and without cgroup_disable=.",
			"%s", error.text);
	else if (withheld)
		checkup_fail(
			checkup,
			"Remove DisableControllers= from: systemctl cat -- -.slice " SCOPE_SLICE,
			"systemd keeps the %s controller from " SCOPE_UNIT ".", withheld);
	checkup_pass(checkup, "cgroup v2 has the cpu, memory, io and pids controllers.");
}
