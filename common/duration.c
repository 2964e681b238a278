#include "common/duration.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"

/* systemd's units. Its "M" for months is left out: letter case must not turn minutes into those. */
static const struct {
	const char *spellings[5];
	uint64_t usec;
} units[] = {
	{ { "us", "usec" }, 1 },
	{ { "ms", "msec" }, USEC_PER_MSEC },
	{ { "s", "sec", "secs", "second", "seconds" }, USEC_PER_SEC },
	{ { "m", "min", "mins", "minute", "minutes" }, USEC_PER_MINUTE },
	{ { "h", "hr", "hrs", "hour", "hours" }, USEC_PER_HOUR },
	{ { "d", "day", "days" }, USEC_PER_DAY },
	{ { "w", "week", "weeks" }, 7 * USEC_PER_DAY },
	{ { "month", "months" }, 2629800 * USEC_PER_SEC },
	{ { "y", "year", "years" }, 31557600 * USEC_PER_SEC },
};

uint64_t now_usec(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * USEC_PER_SEC + (uint64_t)now.tv_nsec / NSEC_PER_USEC;
}

static uint64_t unit_usec(const char *word, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(units); i++)
		for (size_t j = 0; j < COUNT_OF(units[i].spellings); j++) {
			const char *spelling = units[i].spellings[j];
			if (spelling && text_after(word, spelling) == word + length)
				return units[i].usec;
		}
	return 0;
}

static int parse_units(const char *text, double *usec, Error *error)
{
	const char *rest = text;

	do {
		double count;
		size_t length = 0;

		rest = text_read_decimal(rest, &count);
		if (!rest)
			return fail(error, -EINVAL,
				    "\"%.64s\" is not a duration. Write it like 90min, 1h 30min, "
				    "01:30:00 or infinity.",
				    text);

		rest += strspn(rest, WHITESPACE);
		while (isalpha((unsigned char)rest[length]))
			length++;
		if (length == 1 && *rest == 'M')
			return fail(
				error, -EINVAL,
				"the M in \"%.64s\" may mean minutes or months. Write min or months.",
				text);

		uint64_t unit = unit_usec(rest, length);
		if (unit == 0)
			return fail(error, -EINVAL,
				    "\"%.64s\" needs a unit after each number: s, min, h, d or w.",
				    text);

		*usec += count * (double)unit;
		rest += length;
		rest += strspn(rest, WHITESPACE);
	} while (*rest);
	return 0;
}

static int parse_clock(const char *text, double *usec, Error *error)
{
	const char *rest = text;

	for (int part = 0; part < 3; part++) {
		double count;

		rest = text_read_decimal(rest, &count);
		if (!rest || *rest != (part < 2 ? ':' : '\0') || (part > 0 && count >= 60))
			return fail(
				error, -EINVAL,
				"\"%.64s\" is not HH:MM:SS. Give all three parts, as in 01:30:00.",
				text);
		*usec = *usec * 60 + count * (double)USEC_PER_SEC;
		rest++;
	}
	return 0;
}

int duration_parse(const char *text, uint64_t *usec, Error *error)
{
	double total = 0;

	if (strcasecmp(text, "infinity") == 0) {
		*usec = USEC_INFINITY;
		return 0;
	}

	int r = strchr(text, ':') ? parse_clock(text, &total, error)
				  : parse_units(text, &total, error);
	if (r < 0)
		return r;
	if (total > (double)DURATION_MAX_USEC)
		return fail(error, -ERANGE, "\"%.64s\" is over 100 years. Write infinity.", text);

	*usec = (uint64_t)(total + 0.5);
	return 0;
}

DurationText duration_format(uint64_t usec)
{
	static const struct {
		const char *suffix;
		uint64_t usec;
	} steps[] = {
		{ "d", USEC_PER_DAY }, { "h", USEC_PER_HOUR },  { "min", USEC_PER_MINUTE },
		{ "s", USEC_PER_SEC }, { "ms", USEC_PER_MSEC },
	};
	DurationText result = { "0s" };
	size_t length = 0;

	if (usec == USEC_INFINITY)
		return (DurationText){ "infinity" };

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (usec >= steps[i].usec)
			length +=
				(size_t)snprintf(result.text + length, sizeof(result.text) - length,
						 "%s%" PRIu64 "%s", length > 0 ? " " : "",
						 usec / steps[i].usec, steps[i].suffix);
		usec %= steps[i].usec;
	}
	return result;
}

DurationText date_format(double seconds)
{
	struct tm local = { 0 };
	DurationText date;

	localtime_r(&(time_t){ (time_t)seconds }, &local);
	strftime(date.text, sizeof(date.text), "%F %T", &local);
	return date;
}
