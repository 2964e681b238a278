/* Writes messages in the text format of APEL, the accounting system of the EGI and WLCG grids. */
#pragma once

#include "common/text.h"
#include "protocol/record.h"

typedef struct ApelSite {
	const char *name;
	const char *submit_host;
	const char *benchmark; /* si2k, hepspec or hepscore23 */
	double score;          /* of one core */
} ApelSite;

/* Reads a text such as "hepscore23=15.3" into the site's benchmark and score. */
bool apel_parse_benchmark(const char *text, ApelSite *site);

typedef struct ApelWriter {
	ApelSite site;
	bool is_summary;       /* a message has either summaries or jobs */
	const char *folder;    /* NULL to write a single message to standard output */
	uint64_t started_usec; /* makes the files' names unique */

	FILE *out; /* NULL between two messages */
	TextStream message;
	size_t record_count, file_count;
} ApelWriter;

int apel_write_job(ApelWriter *writer, const Record *record, Error *error);

/* `row` is a row of central's summary for one calendar month. */
int apel_write_summary(ApelWriter *writer, const json_t *row, Error *error);

/* Writes the last message. */
int apel_writer_finish(ApelWriter *writer, Error *error);
void apel_writer_clear(ApelWriter *writer);
