#include "common/duration.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"

/* These are systemd's units, but without "M" for months. It is too easily typed for minutes. */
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
			if (spelling && text_after_any_case(word, spelling) == word + length)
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
				    "01:30:00, 2-12:00:00 or infinity.",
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

/* Reads up to three numbers with colons between them, as hours, minutes and seconds. Returns how
 * many there are, or 0 for any other text. */
static int read_clock(const char *text, double *usec)
{
	static const uint64_t steps[] = { USEC_PER_HOUR, USEC_PER_MINUTE, USEC_PER_SEC };

	for (int part = 0; part < (int)COUNT_OF(steps); part++) {
		double count;

		text = text_read_decimal(text, &count);
		if (!text || (*text && *text != ':'))
			return 0;
		*usec += count * (double)steps[part];
		if (*text++ == '\0')
			return part + 1;
	}
	return 0;
}

/* 01:30 is 90 seconds to Slurm, and 90 minutes to most people. */
static int parse_clock(const char *text, double *usec, Error *error)
{
	if (read_clock(text, usec) == 3)
		return 0;
	return fail(error, -EINVAL,
		    "\"%.64s\" is not HH:MM:SS. Give all three parts, as in 01:30:00.", text);
}

/* Reads Slurm's 2-12, 2-12:00 and 2-12:00:00, and HTCondor's 2+12:00 and 2+12:00:00. A mistyped
 * month such as 2027-13 must not be read as days and hours. */
static int parse_days(const char *text, size_t digits, double *usec, Error *error)
{
	int least_parts = text[digits] == '-' && digits < 4 ? 1 : 2;

	*usec = strtod(text, NULL) * (double)USEC_PER_DAY;
	if (read_clock(text + digits + 1, usec) >= least_parts)
		return 0;
	return fail(error, -EINVAL,
		    "\"%.64s\" is not DAYS-HH:MM:SS. Write it like 2-12:00:00 or 2d 12h.", text);
}

/* Reads a number or one of HTCondor's macros. Returns what follows it, or NULL. */
static const char *read_factor(const char *text, double *factor, bool *is_macro)
{
	static const struct {
		const char *name;
		double seconds;
	} macros[] = { { "$(MINUTE)", 60 }, { "$(HOUR)", 3600 }, { "$(DAY)", 86400 } };

	for (size_t i = 0; i < COUNT_OF(macros); i++)
		if (text_after_any_case(text, macros[i].name)) {
			*factor = macros[i].seconds;
			*is_macro = true;
			return text_after_any_case(text, macros[i].name);
		}
	return text_read_decimal(text, factor);
}

/* Reads a product of seconds, as in HTCondor's configuration. 24 * 60 could mean minutes, so the
 * product must contain 60 * 60, 3600, 86400 or a macro. */
static int parse_product(const char *text, double *usec, Error *error)
{
	const char *rest = text + (text[0] == '(');
	bool in_seconds = false;
	int sixties = 0;
	double factor;

	*usec = USEC_PER_SEC;
	while ((rest = read_factor(rest + strspn(rest, WHITESPACE), &factor, &in_seconds))) {
		*usec *= factor;
		sixties += factor == 60;
		in_seconds = in_seconds || sixties == 2 || factor == 3600 || factor == 86400;
		rest += strspn(rest, WHITESPACE);
		if (*rest != '*')
			break;
		rest++;
	}
	if (rest && in_seconds && text_equal(rest, text[0] == '(' ? ")" : ""))
		return 0;
	return fail(
		error, -EINVAL,
		"\"%.64s\" is not a product of seconds, such as 72 * 60 * 60. Write it like 72h.",
		text);
}

static int parse_finite(const char *text, double *usec, Error *error)
{
	size_t digits = strspn(text, "0123456789");

	if (digits > 0 && (text[digits] == '-' || text[digits] == '+'))
		return parse_days(text, digits, usec, error);
	if (strpbrk(text, "*$"))
		return parse_product(text, usec, error);
	return strchr(text, ':') ? parse_clock(text, usec, error) : parse_units(text, usec, error);
}

int duration_parse(const char *text, uint64_t *usec, Error *error)
{
	static const char *const infinite_words[] = { "infinity", "infinite", "unlimited" };
	double total = 0;

	for (size_t i = 0; i < COUNT_OF(infinite_words); i++)
		if (strcasecmp(text, infinite_words[i]) == 0) {
			*usec = USEC_INFINITY;
			return 0;
		}

	int r = parse_finite(text, &total, error);
	if (r < 0)
		return r;
	/* A product can overflow, and then be multiplied by 0. */
	if (isnan(total) || total > (double)DURATION_MAX_USEC)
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
