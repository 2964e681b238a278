/* Reads HTCondor's configuration with condor_config_val, as a daemon such as NEGOTIATOR sees it. */
#pragma once

#include "common/error.h"
#include "common/json.h"
#include "common/map.h"

typedef struct Knob {
	char *text;    /* expanded, and empty if the knob is not set */
	double number; /* NAN until knobs_evaluate finds one */
} Knob;

/* `knobs` is a Map from names to Knobs. The caller adds the names, and then reads them all at once.
 */
void knobs_add(Map *knobs, const char *name);
void knobs_clear(Map *knobs);
#define AUTO_KNOBS __attribute__((cleanup(knobs_clear)))

/* Makes such a map. NULL ends the names. */
Map knobs_named(const char *const *names);
#define KNOBS(...) knobs_named((const char *const[]){ __VA_ARGS__, NULL })

int knobs_read(const char *daemon, Map *knobs, Error *error);

/* Has HTCondor evaluate each knob that has a text. True is 1, and false is 0. */
int knobs_evaluate(const char *daemon, Map *knobs, Error *error);

const char *knob_text(const Map *knobs, const char *name);
double knob_number(const Map *knobs, const char *name, double if_unset);

/* The names of the knobs that the site has changed from their defaults, as an array. */
int knobs_list_changed(json_t **names, Error *error);

#define KNOB_LIST_SEPARATORS ", \t\n"

/* Whether the text of a knob that is a list has this item. Letter case is ignored. */
bool knob_list_has(const char *list, const char *item);

typedef struct KnobOrigin {
	char name[128];  /* as it is written there, such as STARTD.PREEMPT */
	char place[512]; /* the file and the line */
} KnobOrigin;

/* Where the knob got its value. */
KnobOrigin knob_find_origin(const char *daemon, const char *name);
