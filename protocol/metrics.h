/* Writes Prometheus's text format, version 0.0.4. */
#pragma once

#include <stdio.h>

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef enum MetricType {
	METRIC_GAUGE,
	METRIC_COUNTER, /* its name ends in _total */
} MetricType;

/* Start with { .stream = ... }. The stream's owner checks it for errors at the end. */
typedef struct Metrics {
	FILE *stream;
	const char *family;
} Metrics;

/* Begins a family, to which the samples that follow belong. Begin each family only once. `name`
 * must stay valid until its last sample. `name` and `help` are not escaped, so each must be one
 * line without a backslash. */
void metrics_family(Metrics *metrics, MetricType type, const char *name, const char *help);

/* `labels` is NULL or LABELS("group", name, "state", "running"). Values may hold any bytes. */
void metrics_sample(Metrics *metrics, const char *const *labels, double value);
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A family of one sample without labels. */
void metrics_single(Metrics *metrics, MetricType type, const char *name, const char *help,
		    double value);

/* Writes a family with one sample that has the message as a label. An empty message gives none. */
void metrics_policy_error(Metrics *metrics, const char *name, const char *message);
