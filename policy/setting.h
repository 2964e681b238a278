/* Lists the keys of the policy file, and parses their values. */
#pragma once

#include "policy/members.h"

#define POOL_CORES_MAX 1e9

typedef enum Key {
	KEY_QUOTA,
	KEY_CONTRIBUTION,
	KEY_ACCEPT_SURPLUS,
	KEY_MEMBERS,
	KEY_MAX_RUNTIME,
	KEY_MAX_CPU_TIME,
	KEY_WARN_BEFORE,
	KEY_WARN_SIGNAL,
	KEY_TRANSFER_GRACE,
	KEY_CHARGE_FACTOR,
	KEY_NICE_CHARGE_FACTOR,
	KEY_MODE,
	KEY_POOL_CORES,
	KEY_RUN_USERS,
	KEY_HALF_LIFE,
	KEY_COUNT,
} Key;

typedef enum KeyScope {
	SCOPE_GROUP,     /* only in a [Group], and not inherited */
	SCOPE_INHERITED, /* anywhere; the nearest setting wins */
	SCOPE_DEFAULTS,  /* only in [Defaults] */
} KeyScope;

/* A place in the policy. Line 0 stands for a built-in default. */
typedef struct Origin {
	const char *file;
	unsigned line;
} Origin;

typedef struct Setting {
	Origin origin;
	char *text;       /* as written */
	Members *members; /* Members=, RunUsers= */
	union {
		uint64_t usec; /* the durations */
		double number; /* Quota=, Contribution=, PoolCores=, the factors */
		int signal;    /* WarnSignal= */
	};
	bool is_in_cores; /* Quota= */
	bool is_yes;      /* AcceptSurplus= */
	bool observes;    /* Mode= */
} Setting;

typedef struct KeyInfo {
	const char *name;
	KeyScope scope;
	int (*parse)(const char *text, Setting *setting, Error *error);
	const char *default_text; /* NULL for none */
} KeyInfo;

extern const KeyInfo keys[KEY_COUNT];

/* Replaces the setting, or leaves it as it is on failure. */
int setting_assign(Setting *setting, Key key, const char *text, Origin origin, Error *error);
void setting_clear(Setting *setting);

static inline bool setting_is_written(const Setting *setting)
{
	return setting->origin.line > 0;
}
