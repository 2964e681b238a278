/* The context in which a handler answers one call, and the helpers that read its arguments. */
#pragma once

#include "central/auth/peer.h"
#include "central/sql/sql.h"
#include "policy/policy.h"
#include "protocol/wire.h"

typedef struct Call {
	const json_t *arguments; /* an object: the body, or the query's parameters as strings */
	const Peer *peer;        /* only the API sets it */
	Sql *sql;
	const Policy *policy;
	const Error *policy_error; /* why `policy` is not the one on disk; empty if it is */
	uint64_t now_usec;         /* the pool's time */
	int64_t skew_seconds;      /* how far central's date is ahead of the pool's time */
	bool time_is_settled;
} Call;

/* A handler runs in a transaction, and fills in the empty object `reply`. If it fails, the
 * transaction is rolled back and the error code chooses the HTTP status. */
typedef int Handler(const Call *call, json_t *reply, Error *error);

/* Parses the body of a POST, which must be a JSON object. */
int call_parse_body(const char *text, size_t length, json_t **body, Error *error);

/* Leaves `*usec` alone if the parameter is not there. */
int call_read_time(const Call *call, const char *key, uint64_t *usec, Error *error);

int call_read_period(const Call *call, Period *period, Error *error);

/* Sets `*name` to NULL if the argument is not there. */
int call_read_name(const Call *call, const char *key, const char **name, Error *error);

/* Sets `*group` to NULL if the argument is not there. */
int call_read_group(const Call *call, const char *key, const Group **group, Error *error);

/* Leaves `*count` alone if the argument is not there. */
int call_read_count(const Call *call, const char *key, uint64_t least, uint64_t most,
		    uint64_t *count, Error *error);

/* Adds an empty array to the reply, and returns it. */
json_t *reply_add_array(json_t *reply, const char *key);
