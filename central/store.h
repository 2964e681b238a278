/* Central's database: every record, each user's decayed charge, and what was set aside. */
#pragma once

#include "common/database.h"
#include "common/record.h"

#define STORE_PATH "/var/lib/cgquota-central/central.db"

typedef struct Store Store;

int store_open(const char *path, Store **store, Error *error);
void store_close(Store *store);
DEFINE_AUTO(Store, store_close);

/* For queries, and for the transaction that the calls below run in. */
sqlite3 *store_database(const Store *store);

/* The present, and the half-life by which charges decay to it. */
typedef struct Moment {
	uint64_t now_usec;
	uint64_t half_life_usec;
} Moment;

/* Keeps the record if it is later than the one stored, and charges the difference. */
int store_add_record(Store *store, const Record *record, Moment moment, Error *error);

/* The newest SET_ASIDE_MAX are kept. */
#define SET_ASIDE_MAX 1000
int store_set_aside(Store *store, const char *record_text, const char *cause, Moment moment,
		    Error *error);
