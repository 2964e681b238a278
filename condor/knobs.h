/* Reads HTCondor's configuration with condor_config_val, as a daemon such as NEGOTIATOR sees it. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* For each key of `knobs`, sets its value to the expanded text, which is empty if it is not set. */
int knobs_read(const char *daemon, json_t *knobs, Error *error);

/* Has HTCondor work out each text that knobs_read found, and replaces it with the number. True is
 * 1 and false 0. An empty text becomes null. */
int knobs_evaluate(const char *daemon, json_t *knobs, Error *error);

/* The names of the knobs that the site has changed from their defaults, as an array. */
int knobs_list_changed(json_t **names, Error *error);

#define KNOB_LIST_SEPARATORS ", \t\n"

typedef struct KnobOrigin {
	char name[128];  /* as it is written there, such as STARTD.PREEMPT */
	char place[512]; /* the file and the line */
} KnobOrigin;

/* Where the knob got its value. */
KnobOrigin knob_find_origin(const char *daemon, const char *name);
