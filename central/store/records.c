#include "central/store/records.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/text.h"

#define WITH_KEY " FROM records WHERE node = $1 AND boot = $2 AND attempt = $3"

static char *column_list, *put_query, *find_query;

/* A column for each field of a record, and two that are worked out from them. */
static void compose_queries(void)
{
	AUTO_FREE char *values = NULL;
	size_t sizes[2], count = 0;
	FILE *column_text = allocated(open_memstream(&column_list, &sizes[0]));
	FILE *value_text = allocated(open_memstream(&values, &sizes[1]));

	for (const Field *field = record_fields; field->key; field++) {
		fprintf(column_text, "%s\"%s\"", count > 0 ? ", " : "", field->key);
		fprintf(value_text, "$%zu, ", ++count);
	}
	fclose(column_text);
	fclose(value_text);

	put_query = string_format(
		"INSERT INTO records (%s, ended_usec, charged_core_seconds) VALUES (%s$%zu, $%zu)",
		column_list, values, count + 1, count + 2);
	find_query = string_format("SELECT %s" WITH_KEY, column_list);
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

void records_find(Sql *sql, const char *node, const Record *record, SqlRowHandler on_row,
		  void *context)
{
	compose_queries_once();
	sql_each(sql, on_row, context, find_query, sql_text(node), sql_text(record->boot),
		 sql_count(record->attempt));
}

void records_remove(Sql *sql, const Record *record)
{
	sql_do(sql, "DELETE" WITH_KEY, sql_text(record->node), sql_text(record->boot),
	       sql_count(record->attempt));
}

const char *records_columns(void)
{
	compose_queries_once();
	return column_list;
}

void records_ask_by_length(Sql *sql, SqlRowHandler on_row, void *context, const char *query,
			   Period period, uint64_t extra)
{
	for (uint64_t digits = 1, least = USEC_PER_HOUR; least <= JOB_WALL_MAX_USEC;
	     digits++, least *= 10)
		sql_each(sql, on_row, context, query, sql_count(period.since_usec),
			 sql_count(period.until_usec), sql_count(extra), sql_count(digits),
			 sql_count(period.until_usec + 10 * least));
}

double records_part_in(const Record *record, Period period)
{
	uint64_t usec = MIN(record_ended_usec(record), period.until_usec) -
			MAX(record->started_usec, period.since_usec);

	return record->wall_usec > 0 ? (double)usec / (double)record->wall_usec : 1;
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
