#include "policy/setting.h"

#include <errno.h>
#include <signal.h>

#include "common/text.h"

#define FACTOR_MAX 1000 /* the product of two stays within CHARGE_FACTOR_MAX */

static bool is_one_of(const char *text, const char *const *words)
{
	for (; *words; words++)
		if (strcasecmp(text, *words) == 0)
			return true;
	return false;
}

#define IS_ONE_OF(text, ...) is_one_of((text), (const char *const[]){ __VA_ARGS__, NULL })

/* Returns the word after a number, or NULL if the text does not start with a number. */
static const char *read_amount(const char *text, double *number)
{
	const char *unit = text_read_decimal(text, number);

	return unit ? unit + strspn(unit, WHITESPACE) : NULL;
}

static int parse_quota(const char *text, Setting *setting, Error *error)
{
	const char *unit = read_amount(text, &setting->number);

	if (!unit || !IS_ONE_OF(unit, "", "%", "core", "cores"))
		return fail(error, -EINVAL,
			    "\"%.64s\" is not a quota. Write it like 75%%, 0.75 or 200 cores.",
			    text);

	setting->is_in_cores = IS_ONE_OF(unit, "core", "cores");
	if (setting->is_in_cores)
		return setting->number <= POOL_CORES_MAX
			       ? 0
			       : fail(error, -ERANGE, "that is too many cores.");

	if (*unit == '%')
		setting->number /= 100;
	if (setting->number <= 1)
		return 0;
	if (*unit == '%')
		return fail(error, -ERANGE, "%s is more than the whole of the parent.", text);
	return fail(error, -ERANGE, "a fraction is at most 1. Write %s%% or %s cores.", text, text);
}

static int parse_bounded(const char *text, double most, Setting *setting, Error *error)
{
	const char *unit = read_amount(text, &setting->number);

	if (!unit || *unit || setting->number > most)
		return fail(error, -EINVAL,
			    "\"%.64s\" is not a number from 0 to %.0f, such as 2 or 0.5.", text,
			    most);
	return 0;
}

static int parse_contribution(const char *text, Setting *setting, Error *error)
{
	return parse_bounded(text, POOL_CORES_MAX, setting, error);
}

static int parse_factor(const char *text, Setting *setting, Error *error)
{
	return parse_bounded(text, FACTOR_MAX, setting, error);
}

static int parse_pool_cores(const char *text, Setting *setting, Error *error)
{
	uint64_t cores;

	if (!text_to_count(text, 1, (uint64_t)POOL_CORES_MAX, &cores))
		return fail(error, -EINVAL,
			    "\"%.64s\" is not a whole number of cores, such as 2000.", text);
	setting->number = (double)cores;
	return 0;
}

static int parse_yes_no(const char *text, Setting *setting, Error *error)
{
	setting->is_yes = IS_ONE_OF(text, "yes", "true", "on", "1");
	if (!setting->is_yes && !IS_ONE_OF(text, "no", "false", "off", "0"))
		return fail(error, -EINVAL, "\"%.64s\" is neither yes nor no.", text);
	return 0;
}

static int parse_mode(const char *text, Setting *setting, Error *error)
{
	setting->observes = IS_ONE_OF(text, "observe");
	if (!setting->observes && !IS_ONE_OF(text, "enforce"))
		return fail(error, -EINVAL, "\"%.64s\" is neither enforce nor observe.", text);
	return 0;
}

static int parse_members(const char *text, Setting *setting, Error *error)
{
	return members_parse(text, &setting->members, error);
}

static int parse_duration(const char *text, Setting *setting, Error *error)
{
	return duration_parse(text, &setting->usec, error);
}

/* Elsewhere a limit of zero often means none. Here it would stop every job. */
static int parse_limit(const char *text, Setting *setting, Error *error)
{
	int r = parse_duration(text, setting, error);
	if (r >= 0 && setting->usec < USEC_PER_MSEC)
		return fail(error, -ERANGE, "it must be more than zero. For none, write infinity.");
	return r;
}

static int parse_finite_duration(const char *text, Setting *setting, Error *error)
{
	int r = parse_duration(text, setting, error);
	if (r >= 0 && setting->usec == USEC_INFINITY)
		return fail(error, -ERANGE, "it must be finite. For none, write 0s.");
	return r;
}

static int parse_signal(const char *text, Setting *setting, Error *error)
{
	static const int warnings[] = { SIGTERM, SIGINT,  SIGHUP,  SIGQUIT,
					SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	const char *unprefixed = text_after_any_case(text, "SIG");

	for (size_t i = 0; i < COUNT_OF(warnings); i++)
		if (IS_ONE_OF(unprefixed ? unprefixed : text, sigabbrev_np(warnings[i]))) {
			setting->signal = warnings[i];
			return 0;
		}
	return fail(
		error, -EINVAL,
		"\"%.64s\" is not SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM or SIGXCPU.",
		text);
}

const KeyInfo keys[KEY_COUNT] = {
	[KEY_QUOTA] = { "Quota", SCOPE_GROUP, parse_quota, "0" },
	[KEY_CONTRIBUTION] = { "Contribution", SCOPE_GROUP, parse_contribution, "0" },
	[KEY_ACCEPT_SURPLUS] = { "AcceptSurplus", SCOPE_GROUP, parse_yes_no, "yes" },
	[KEY_MEMBERS] = { "Members", SCOPE_INHERITED, parse_members, "*" },
	[KEY_MAX_RUNTIME] = { "MaxRuntime", SCOPE_INHERITED, parse_limit, "infinity" },
	[KEY_MAX_CPU_TIME] = { "MaxCPUTime", SCOPE_INHERITED, parse_limit, "infinity" },
	[KEY_WARN_BEFORE] = { "WarnBefore", SCOPE_INHERITED, parse_finite_duration, "0s" },
	[KEY_WARN_SIGNAL] = { "WarnSignal", SCOPE_INHERITED, parse_signal, "SIGTERM" },
	[KEY_TRANSFER_GRACE] = { "TransferGrace", SCOPE_INHERITED, parse_duration, "30min" },
	[KEY_CHARGE_FACTOR] = { "ChargeFactor", SCOPE_INHERITED, parse_factor, "1" },
	[KEY_NICE_CHARGE_FACTOR] = { "NiceChargeFactor", SCOPE_INHERITED, parse_factor, "1" },
	[KEY_MODE] = { "Mode", SCOPE_INHERITED, parse_mode, "enforce" },
	[KEY_POOL_CORES] = { "PoolCores", SCOPE_DEFAULTS, parse_pool_cores, NULL },
	[KEY_RUN_USERS] = { "RunUsers", SCOPE_DEFAULTS, parse_members, "root" },
	[KEY_HALF_LIFE] = { "HalfLife", SCOPE_DEFAULTS, parse_limit, "1d" },
};

int setting_assign(Setting *setting, Key key, const char *text, Origin origin, Error *error)
{
	Setting parsed = { .origin = origin };

	if (text[0] == '\0')
		return fail(error, -EINVAL, "%s= has no value. Give one or remove the line.",
			    keys[key].name);
	if (keys[key].parse(text, &parsed, error) < 0)
		return fail(error, -EINVAL, "%s=: %s", keys[key].name, error->text);

	parsed.text = string_copy(text);
	setting_clear(setting);
	*setting = parsed;
	return 0;
}

void setting_clear(Setting *setting)
{
	members_free(setting->members);
	free(setting->text);
	*setting = (Setting){ 0 };
}
