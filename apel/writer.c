#include "apel/writer.h"

#include <inttypes.h>

#include "common/memory.h"
#include "os/file.h"

/* APEL's own client puts this many records in a message. */
#define MESSAGE_RECORDS 1000

FILE *apel_record_begin(ApelWriter *writer)
{
	if (!writer->out) {
		writer->out = writer->folder ? text_stream_open(&writer->message) : stdout;
		fputs(writer->header, writer->out);
	}
	return writer->out;
}

static int save_message(ApelWriter *writer, Error *error)
{
	if (!writer->folder || !writer->out)
		return 0;

	AUTO_FREE char *text = text_stream_close(&writer->message);
	AUTO_FREE char *path = string_format("%s/cgquota-%" PRIu64 "-%06zu", writer->folder,
					     writer->started_usec, ++writer->file_count);

	writer->out = NULL;
	return file_replace(path, text, 0, error);
}

int apel_record_end(ApelWriter *writer, Error *error)
{
	return ++writer->record_count % MESSAGE_RECORDS == 0 ? save_message(writer, error) : 0;
}

int apel_writer_finish(ApelWriter *writer, Error *error)
{
	/* Standard output gets the header even if there is no record. */
	if (!writer->folder)
		apel_record_begin(writer);
	return save_message(writer, error);
}

void apel_writer_clear(ApelWriter *writer)
{
	if (writer->folder && writer->out)
		free(text_stream_close(&writer->message));
}
