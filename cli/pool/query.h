/* Asks central about a period of time, and has the options that choose central and period. */
#pragma once

#include "os/options.h"
#include "protocol/central_client.h"
#include "protocol/site.h"
#include "protocol/wire.h"

#define CENTRAL_OPTIONS(client)                                                                    \
	{ "central", "ADDRESS",                                                                    \
	  "ask the central at this socket or https:// address (default: Central= in site.conf)",   \
	  .text = &(client)->addresses },                                                          \
		SITE_OPTION(&(client)->site_path)

/* The texts as the user typed them. Either may be NULL. */
typedef struct PeriodOptions {
	const char *since;
	const char *until;
} PeriodOptions;

#define PERIOD_OPTIONS(period)                                                                     \
	{ "since", "WHEN", "start at this date, such as 2027-01-31, or this long ago, such as 7d", \
	  .text = &(period)->since },                                                              \
	{                                                                                          \
		"until", "WHEN", "end just before this date, or this long ago",                    \
			.text = &(period)->until                                                   \
	}

/* Exits if the options are wrong. */
Period period_from_options(const Usage *usage, const PeriodOptions *options);

/* Adds the period to `path`, which must end in "?" or "&", and asks central. */
int query_period(CentralClient *central, const char *path, Period period, json_t **reply,
		 Error *error);

typedef int (*RecordHandler)(void *context, const Record *record, Error *error);

/* Calls the handler for each record that ran in the period, in the order of their starts. If
 * central has deleted some of them, this fails. With `allow_incomplete` it only warns. */
int query_each_record(CentralClient *central, Period period, bool allow_incomplete,
		      RecordHandler handler, void *context, Error *error);

/* Fails with -ENODATA if the reply says that central has deleted records of the period. */
int query_check_complete(const json_t *reply, Period period, Error *error);
