/* Sums by key, gathered in any order and then read in order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum Amount {
	AMOUNT_BEGUN, /* these two count jobs */
	AMOUNT_CARRIED,
	AMOUNT_CPU,
	AMOUNT_ALLOCATED,
	AMOUNT_CHARGED,
	AMOUNT_COUNT,
} Amount;

/* The key is the first three. Its texts must outlive the tally. */
typedef struct TallyLine {
	const char *heading;
	uint64_t day;
	const char *name;
	double amounts[AMOUNT_COUNT];
} TallyLine;

typedef struct Tally {
	TallyLine *lines;
	size_t count;
	size_t summed_count; /* as of the last sum */
} Tally;

void tally_clear(Tally *tally);
#define AUTO_TALLY __attribute__((cleanup(tally_clear)))

void tally_add(Tally *tally, const TallyLine *line);

/* Sorts the lines and leaves one for each key. */
void tally_sum(Tally *tally);
