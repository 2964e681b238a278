/* Fuzzes the parsing of durations, and the formatting of any number of microseconds. */
#include <ctype.h>

#include "common/text.h"
#include "tests/fuzz/support.h"

static void check_round_trip(uint64_t usec)
{
	DurationText shown = duration_format(usec);
	Error error = { "" };
	uint64_t read_back;

	int r = explained(duration_parse(shown.text, &read_back, &error), &error);
	if (usec == USEC_INFINITY) {
		REQUIRE(r == 0 && read_back == usec);
		return;
	}

	usec -= usec % USEC_PER_MSEC;
	REQUIRE(usec > DURATION_MAX_USEC ? r < 0 : r == 0 && read_back == usec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	Error error = { "" };
	uint64_t usec;

	if (explained(duration_parse(text, &usec, &error), &error) >= 0) {
		REQUIRE(usec <= DURATION_MAX_USEC ||
			(usec == USEC_INFINITY && isalpha((unsigned char)text[0])));
		check_round_trip(usec);
	}
	if (size >= sizeof(usec)) {
		memcpy(&usec, data, sizeof(usec));
		check_round_trip(usec);
	}
	return 0;
}
