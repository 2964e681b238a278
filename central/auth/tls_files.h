/* Follows the files in the folder of certificates. Whatever does not load leaves the last good
 * version in use. */
#pragma once

#include <systemd/sd-event.h>

#include "central/auth/authority.h"
#include "central/auth/identity.h"

/* What central finds wrong with the files, a sentence on each line, for `cgquota doctor`. It is in
 * the unit's RuntimeDirectory=. */
#define TLS_PROBLEMS_FILE "tls-problems"

typedef struct TlsFiles {
	/* For the loop. */
	Identity *identity;
	Authority *authority;
	uint64_t generation; /* of the authority. It starts at 1. */

	struct Watch *watch;
} TlsFiles;

/* `site` must outlive them. They must be cleared even if this fails. */
int tls_files_load(TlsFiles *files, const Site *site, Error *error);
int tls_files_watch(TlsFiles *files, sd_event *loop, Error *error);
void tls_files_clear(TlsFiles *files);
