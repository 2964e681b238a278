/* A cgroup's cpu.weight and cpu.max, in the form in which the kernel prints them. */
#pragma once

#include <stdbool.h>

typedef struct CpuSetting {
	char weight[16];
	char max[32];
} CpuSetting;

/* `cap_cores` is INFINITY for no cap. The kernel's smallest cap is 0.01 cores. */
CpuSetting cpu_setting(unsigned weight, double cap_cores);

/* A value that cannot be read comes back empty. */
CpuSetting cpu_setting_read(int cgroup);

bool cpu_setting_equal(const CpuSetting *a, const CpuSetting *b);
