/* What the commands that ask central share. */
#pragma once

#include "os/options.h"
#include "protocol/central_client.h"
#include "protocol/site.h"
#include "protocol/wire.h"

#define CENTRAL_OPTIONS(client)                                                                    \
	{ "central", "ADDRESS", "ask this socket or https:// address",                             \
	  .text = &(client)->addresses },                                                          \
		SITE_OPTION(&(client)->site_path)

/* As typed; either may be NULL. */
typedef struct PeriodOptions {
	const char *since;
	const char *until;
} PeriodOptions;

#define PERIOD_OPTIONS(period)                                                                     \
	{ "since", "WHEN", "a date such as 2027-01-31, or a duration back from now",               \
	  .text = &(period)->since },                                                              \
	{                                                                                          \
		"until", "WHEN", "the same, and not included", .text = &(period)->until            \
	}

/* Exits if the options are wrong. */
Period period_from_options(const Usage *usage, const PeriodOptions *options);

/* `path` ends in "?" or "&". */
int central_get_period(CentralClient *central, const char *path, Period period, json_t **reply,
		       Error *error);

typedef int (*RecordHandler)(void *context, const Record *record, Error *error);

/* Calls the handler for each record that ran in the period, in the order of their starts. If
 * central has removed some of them it fails, or with `partial` warns. */
int central_each_record(CentralClient *central, Period period, bool partial, RecordHandler handler,
			void *context, Error *error);

/* -ENODATA if the answer says that records of the period have expired. */
int central_check_complete(const json_t *reply, Period period, Error *error);
