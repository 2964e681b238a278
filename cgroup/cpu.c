#include "cgroup/cpu.h"

#include <math.h>

#include "cgroup/files.h"
#include "common/cleanup.h"
#include "common/text.h"

#define PERIOD_USEC 100000
#define QUOTA_MIN_USEC 1000

CpuSetting cpu_setting(unsigned weight, double cap_cores)
{
	CpuSetting setting;

	snprintf(setting.weight, sizeof(setting.weight), "%u", weight);
	if (isinf(cap_cores))
		snprintf(setting.max, sizeof(setting.max), "max %d", PERIOD_USEC);
	else
		snprintf(setting.max, sizeof(setting.max), "%ld %d",
			 lround(fmax(cap_cores * PERIOD_USEC, QUOTA_MIN_USEC)), PERIOD_USEC);
	return setting;
}

CpuSetting cpu_setting_read(int cgroup)
{
	AUTO_FREE char *weight = cgroupfs_read(cgroup, "cpu.weight");
	AUTO_FREE char *max = cgroupfs_read(cgroup, "cpu.max");
	CpuSetting setting;

	TEXT_COPY(setting.weight, weight ? weight : "");
	TEXT_COPY(setting.max, max ? max : "");
	return setting;
}

bool cpu_setting_equal(const CpuSetting *a, const CpuSetting *b)
{
	return text_equal(a->weight, b->weight) && text_equal(a->max, b->max);
}
