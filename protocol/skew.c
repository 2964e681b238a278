#include "protocol/skew.h"

Error skew_describe(const char *whose, int64_t seconds)
{
	uint64_t usec = (uint64_t)imaxabs(seconds) * USEC_PER_SEC;
	Error sentence = { "" };

	if (usec >= DATE_TOLERANCE_USEC)
		error_format(&sentence, "The date of %s is %s %s the pool's time.", whose,
			     duration_format(usec).text, seconds > 0 ? "ahead of" : "behind");
	return sentence;
}
