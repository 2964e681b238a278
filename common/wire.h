/* What an agent and central agree on. docs/interfaces.md describes the messages. */
#pragma once

#include <stddef.h>

#define CENTRAL_SOCKET "/run/cgquota-central/socket"

#define PATH_REPORTS "/v1/reports"
#define PATH_USAGE "/v1/usage"
#define PATH_STANDINGS "/v1/standings"
#define PATH_SET_ASIDE "/v1/set-aside"

#define REPORT_RECORDS_MAX 1000
#define REPORT_BYTES_MAX ((size_t)8 << 20)
