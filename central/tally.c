#include "central/tally.h"

#include <string.h>

#include "common/memory.h"

#define SUM_AFTER_LINES 100000

void tally_clear(Tally *tally)
{
	free(tally->lines);
	*tally = (Tally){ 0 };
}

void tally_add(Tally *tally, const TallyLine *line)
{
	APPEND(tally->lines, tally->count, *line);
	/* So that memory goes with the keys, and not with the lines. */
	if (tally->count > 2 * tally->summed_count + SUM_AFTER_LINES)
		tally_sum(tally);
}

static int compare_lines(const void *left, const void *right)
{
	const TallyLine *a = left, *b = right;
	int order = strcmp(a->heading, b->heading);

	if (order == 0)
		order = (a->day > b->day) - (a->day < b->day);
	return order != 0 ? order : strcmp(a->name, b->name);
}

void tally_sum(Tally *tally)
{
	size_t kept = 0;

	if (tally->count == 0)
		return;

	qsort(tally->lines, tally->count, sizeof(TallyLine), compare_lines);
	for (const TallyLine *line = tally->lines + 1; line < tally->lines + tally->count; line++) {
		if (compare_lines(&tally->lines[kept], line) != 0) {
			tally->lines[++kept] = *line;
			continue;
		}
		for (Amount i = 0; i < AMOUNT_COUNT; i++)
			tally->lines[kept].amounts[i] += line->amounts[i];
	}
	tally->count = tally->summed_count = kept + 1;
}
