#include "tests/fuzz/support.h"

#include "policy/loader/load.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

void property_failed(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
	abort();
}

char *input_text(const uint8_t *data, size_t size)
{
	return allocated(strndup((const char *)data, size));
}

const char *input_file(const void *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		REQUIRE(fd >= 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return path;
}

bool is_plain_text(const char *text)
{
	AUTO_JSON json_t *valid_utf8 = json_string(text);

	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		if (*c < ' ' || *c == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0))
			return false;
	return valid_utf8 && !strstr(text, "\u2028") && !strstr(text, "\u2029");
}

int explained(int result, const Error *error)
{
	REQUIRE(result >= 0 || (error->text[0] != '\0' && is_plain_text(error->text)));
	return result;
}

Policy *example_policy(void)
{
	static const char text[] = "[Defaults]\nPoolCores=16\nMaxRuntime=1h\n"
				   "[Group A]\nQuota=50%\nMembers=alice bob@far @staff\n"
				   "MaxRuntime=infinity\n"
				   "[Group A.x]\nContribution=2\nMaxCPUTime=2h\n"
				   "[Group A.x.y]\nQuota=0.5\nAcceptSurplus=no\n"
				   "[Group A-b]\nQuota=4 cores\nAcceptSurplus=no\nMaxRuntime=1d\n"
				   "[Group B]\nChargeFactor=2\nNiceChargeFactor=0\nMode=observe\n";
	Policy *policy;
	Error error;

	REQUIRE(policy_load(input_file(text, strlen(text)), &policy, &error) == 0);
	return policy;
}
