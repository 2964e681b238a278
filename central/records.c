#include "central/records.h"

#include <pthread.h>
#include <stdio.h>

#include "common/text.h"

/* The fields that make the key come first. */
#define KEY_FIELDS 3

static char *column_list, *put_query;

/* A column for each field of a record, and two that are worked out from them. */
static void compose_queries(void)
{
	AUTO_FREE char *values = NULL, *updates = NULL;
	size_t sizes[3], count = 0;
	FILE *column_text = allocated(open_memstream(&column_list, &sizes[0]));
	FILE *value_text = allocated(open_memstream(&values, &sizes[1]));
	FILE *update_text = allocated(open_memstream(&updates, &sizes[2]));

	for (const Field *field = record_fields; field->key; field++) {
		fprintf(column_text, "%s\"%s\"", count > 0 ? ", " : "", field->key);
		fprintf(value_text, "$%zu, ", ++count);
		if (count > KEY_FIELDS)
			fprintf(update_text, "\"%s\" = $%zu, ", field->key, count);
	}
	fclose(column_text);
	fclose(value_text);
	fclose(update_text);

	put_query = string_format(
		"INSERT INTO records (%s, ended_usec, charged_core_seconds) VALUES (%s$%zu, $%zu)"
		" ON CONFLICT (node, boot, attempt)"
		" DO UPDATE SET %sended_usec = $%zu, charged_core_seconds = $%zu",
		column_list, values, count + 1, count + 2, updates, count + 1, count + 2);
}

static void compose_queries_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, compose_queries);
}

static SqlValue field_to_value(const Field *field, const void *member)
{
	switch (field->type) {
	case FIELD_TEXT:
	case FIELD_NAME:
		return sql_text(member);
	case FIELD_COUNT:
	case FIELD_LIMIT:
		return sql_count(*(const uint64_t *)member);
	case FIELD_REAL:
		return sql_real(*(const double *)member);
	case FIELD_FLAG:
		return sql_count(*(const bool *)member);
	case FIELD_CHOICE:
		return sql_text(field->choices[*(const unsigned *)member]);
	}
	abort();
}

void records_put(Sql *sql, const Record *record)
{
	SqlValue values[SQL_COLUMNS_MAX];
	size_t count = 0;

	compose_queries_once();
	for (const Field *field = record_fields; field->key; field++)
		values[count++] = field_to_value(field, (const char *)record + field->offset);
	values[count++] = sql_count(record_ended_usec(record));
	values[count++] = sql_real(record_charged_core_seconds(record));
	sql_send(sql, NULL, NULL, put_query, values, count);
}

char *records_select(const char *rest)
{
	compose_queries_once();
	return string_format("SELECT %s FROM records %s", column_list, rest);
}

static unsigned choice_of(const Field *field, const char *text)
{
	for (unsigned i = 0; i < field->choice_count; i++)
		if (field->choices[i] && text_equal(field->choices[i], text))
			return i;
	return 0;
}

static void field_from_value(const Field *field, const SqlValue *value, void *member)
{
	switch (field->type) {
	case FIELD_TEXT:
	case FIELD_NAME:
		text_copy(member, field->size, value->text);
		break;
	case FIELD_COUNT:
	case FIELD_LIMIT:
		*(uint64_t *)member = value->is_null ? USEC_INFINITY : (uint64_t)value->integer;
		break;
	case FIELD_REAL:
		*(double *)member = value->real;
		break;
	case FIELD_FLAG:
		*(bool *)member = value->integer != 0;
		break;
	case FIELD_CHOICE:
		*(unsigned *)member = choice_of(field, value->text);
		break;
	}
}

void record_from_row(const SqlRow *row, Record *record)
{
	for (size_t i = 0; record_fields[i].key; i++)
		field_from_value(&record_fields[i], &row->at[i],
				 (char *)record + record_fields[i].offset);
}
