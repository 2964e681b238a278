#include "protocol/metrics.h"

#include <math.h>

#include "common/memory.h"
#include "common/text.h"

void metrics_family(Metrics *metrics, MetricType type, const char *name, const char *help)
{
	metrics->family = name;
	fprintf(metrics->stream, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
		type == METRIC_COUNTER ? "counter" : "gauge");
}

/* One broken character would make Prometheus refuse the whole scrape. */
static void write_label(FILE *stream, const char *name, const char *value)
{
	AUTO_FREE char *printable = string_copy(value);

	text_make_printable(printable);
	fprintf(stream, "%s=\"", name);
	for (const char *next = printable; *next; next++) {
		if (*next == '"' || *next == '\\')
			fputc('\\', stream);
		fputc(*next, stream);
	}
	fputc('"', stream);
}

void metrics_sample(Metrics *metrics, const char *const *labels, double value)
{
	FILE *stream = metrics->stream;

	fputs(metrics->family, stream);
	for (size_t i = 0; labels && labels[i]; i += 2) {
		fputc(i == 0 ? '{' : ',', stream);
		write_label(stream, labels[i], labels[i + 1]);
	}
	if (labels)
		fputc('}', stream);

	if (isnan(value))
		fputs(" NaN\n", stream);
	else if (isinf(value))
		fputs(value > 0 ? " +Inf\n" : " -Inf\n", stream);
	else
		fprintf(stream, " %.15g\n", value);
}

void metrics_single(Metrics *metrics, MetricType type, const char *name, const char *help,
		    double value)
{
	metrics_family(metrics, type, name, help);
	metrics_sample(metrics, NULL, value);
}

void metrics_policy_error(Metrics *metrics, const char *name, const char *message)
{
	metrics_family(metrics, METRIC_GAUGE, name,
		       "1 while the policy on disk does not load. The message names the line.");
	if (message[0])
		metrics_sample(metrics, LABELS("message", message), 1);
}
