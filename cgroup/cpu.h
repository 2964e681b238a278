/* A cgroup's cpu.weight and cpu.max, spelt as the kernel reads them back. */
#pragma once

#include <stdbool.h>

typedef struct CpuSetting {
	char weight[16];
	char max[32];
} CpuSetting;

/* `cap_cores` is INFINITY for no cap. The kernel's least cap is 0.01 cores. */
CpuSetting cpu_setting(unsigned weight, double cap_cores);

bool cpu_setting_equal(const CpuSetting *a, const CpuSetting *b);
