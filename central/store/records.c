#include "central/store/records.h"

#include <pthread.h>

#include "common/text.h"

#define WITH_KEY " FROM records WHERE node = $1 AND boot = $2 AND attempt = $3"

static char *column_list, *insert_query, *find_query;

/* The table has a column for each field of a record, and two that are computed from the fields. */
static void compose_queries(void)
{
	TextStream columns, values;
	size_t count = 0;

	text_stream_open(&columns);
	text_stream_open(&values);
	for (const Field *field = record_fields; field->key; field++) {
		fprintf(columns.file, "%s\"%s\"", count > 0 ? ", " : "", field->key);
		fprintf(values.file, "$%zu, ", ++count);
	}
	column_list = text_stream_close(&columns);

	AUTO_FREE char *value_list = text_stream_close(&values);
	insert_query = string_format(
		"INSERT INTO records (%s, ended_usec, charged_core_seconds) VALUES (%s$%zu, $%zu)",
		column_list, value_list, count + 1, count + 2);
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

void records_insert(Sql *sql, const Record *record)
{
	SqlValue values[SQL_COLUMNS_MAX];
	size_t count = 0;

	compose_queries_once();
	for (const Field *field = record_fields; field->key; field++)
		values[count++] = field_to_value(field, (const char *)record + field->offset);
	values[count++] = sql_count(record_ended_usec(record));
	values[count++] = sql_real(record_charged_core_seconds(record));
	sql_send(sql, NULL, NULL, insert_query, values, count);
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

void records_query_period(Sql *sql, SqlRowHandler on_row, void *context, const char *query,
			  Period period, uint64_t extra)
{
	for (uint64_t digits = 1, least = USEC_PER_HOUR; least <= JOB_WALL_MAX_USEC;
	     digits++, least *= 10)
		sql_each(sql, on_row, context, query, sql_count(period.since_usec),
			 sql_count(period.until_usec), sql_count(extra), sql_count(digits),
			 sql_count(period.until_usec + 10 * least));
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
