/* Writes records in the text format of APEL, the accounting system of the EGI and WLCG grids. */
#pragma once

#include <stdio.h>

#include "protocol/record.h"

#define APEL_JOBS_HEADER "APEL-individual-job-message: v0.3\n"
#define APEL_SUMMARY_HEADER "APEL-summary-job-message: v0.2\n"

typedef struct ApelSite {
	const char *name;
	const char *submit_host;
	const char *benchmark; /* si2k, hepspec or hepscore23 */
	double score;          /* of one core */
} ApelSite;

/* Reads a text such as "hepscore23=15.3" into the site's benchmark and score. */
bool apel_parse_benchmark(const char *text, ApelSite *site);

void apel_write_job(FILE *out, const ApelSite *site, const Record *record);

/* `row` is a row of central's summary for one calendar month. */
void apel_write_summary(FILE *out, const ApelSite *site, const json_t *row);
