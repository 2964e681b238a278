#include "central/store/totals.h"

#include <string.h>
#include <sys/param.h>

void tally_line_set_usage(TallyLine *line, const Record *record, double part)
{
	line->amounts[AMOUNT_CPU] = part * usec_to_seconds(record->cpu_usec);
	line->amounts[AMOUNT_ALLOCATED] = part * record_allocated_core_seconds(record);
	line->amounts[AMOUNT_CHARGED] = part * record_charged_core_seconds(record);
}

void tally_clear(Tally *tally)
{
	free(tally->lines);
	json_decref(tally->places);
	json_decref(tally->texts);
	*tally = (Tally){ 0 };
}

static char *append_name(char *out, const char *name)
{
	out = mempcpy(out, name, strnlen(name, NAME_SIZE - 1));
	*out = '\0';
	return out + 1;
}

void tally_add(Tally *tally, const TallyLine *line)
{
	char key[2 * NAME_SIZE + sizeof(line->day)];
	char *name = append_name(key, line->heading), *day = append_name(name, line->name);
	size_t size = (size_t)((char *)mempcpy(day, &line->day, sizeof(line->day)) - key);
	const json_t *entry = json_object_getn(tally->places, key, size);

	if (entry) {
		TallyLine *sum = &tally->lines[json_integer_value(entry)];

		for (Amount i = 0; i < AMOUNT_COUNT; i++)
			sum->amounts[i] += line->amounts[i];
		sum->latest_usec = MAX(sum->latest_usec, line->latest_usec);
		return;
	}

	if (!tally->places) {
		tally->places = allocated(json_object());
		tally->texts = allocated(json_array());
	}
	json_t *texts = allocated(json_stringn_nocheck(key, size));
	TallyLine copy = *line;

	copy.heading = json_string_value(texts);
	copy.name = copy.heading + (name - key);
	json_array_append_new(tally->texts, texts);
	json_object_setn_new_nocheck(tally->places, key, size,
				     json_integer((json_int_t)tally->count));
	APPEND(tally->lines, tally->count, copy);
}

static int compare_lines(const void *left, const void *right)
{
	const TallyLine *a = left, *b = right;
	int order = strcmp(a->heading, b->heading);

	if (order == 0)
		order = (a->day > b->day) - (a->day < b->day);
	return order != 0 ? order : strcmp(a->name, b->name);
}

void tally_sort(Tally *tally)
{
	if (tally->count > 0)
		qsort(tally->lines, tally->count, sizeof(TallyLine), compare_lines);
}
