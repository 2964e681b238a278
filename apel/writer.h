/* Collects APEL records into messages, and writes those to standard output or to files. */
#pragma once

#include "common/error.h"
#include "common/text.h"

typedef struct ApelWriter {
	const char *header;    /* the first line of each message */
	const char *folder;    /* NULL to write a single message to standard output */
	uint64_t started_usec; /* makes the files' names unique */

	FILE *out; /* NULL between two messages */
	TextStream message;
	size_t record_count, file_count;
} ApelWriter;

/* Returns the stream to write the next record to. Call apel_record_end after that record. */
FILE *apel_record_begin(ApelWriter *writer);
int apel_record_end(ApelWriter *writer, Error *error);

/* Writes the last message. */
int apel_writer_finish(ApelWriter *writer, Error *error);
void apel_writer_clear(ApelWriter *writer);
