/* Sums by key, gathered in any order and then read in order. */
#pragma once

#include "protocol/record.h"

typedef enum Amount {
	AMOUNT_BEGUN, /* these two count jobs */
	AMOUNT_CARRIED,
	AMOUNT_CPU,
	AMOUNT_ALLOCATED,
	AMOUNT_CHARGED,
	AMOUNT_CORES,
	AMOUNT_COUNT,
} Amount;

/* The key is the first three. Each text is shorter than NAME_SIZE. */
typedef struct TallyLine {
	const char *heading;
	uint64_t day;
	const char *name;
	double amounts[AMOUNT_COUNT];
	uint64_t latest_usec; /* the greatest is kept, and not the sum */
} TallyLine;

/* Sets the three amounts of time to this part of the job's. */
void tally_line_set_usage(TallyLine *line, const Record *record, double part);

typedef struct Tally {
	TallyLine *lines; /* one for each key, with the tally's own copies of the texts */
	size_t count;
	json_t *places; /* of the lines, by key */
	json_t *texts;
} Tally;

void tally_clear(Tally *tally);
#define AUTO_TALLY __attribute__((cleanup(tally_clear)))

void tally_add(Tally *tally, const TallyLine *line);

/* After this, nothing more may be added. */
void tally_sort(Tally *tally);
