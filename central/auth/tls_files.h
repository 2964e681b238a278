/* Loads the folder of certificates, and reloads it when it changes. If a file does not load, its
 * last good version stays in use. */
#pragma once

#include "central/auth/authority.h"
#include "central/auth/identity.h"
#include "os/worker.h"

/* This file lists the problems with the certificates, one on each line, for `cgquota doctor`. It is
 * in the unit's RuntimeDirectory=. */
#define TLS_PROBLEMS_FILE "tls-problems"

typedef struct TlsSource {
	uint64_t stamp;    /* of its files, from just before they were last read */
	uint64_t due_usec; /* when to read them even without a change */
	Error failure;
} TlsSource;

typedef struct TlsFiles {
	const Site *site;
	Identity *identity;
	Authority *authority;
	uint64_t generation; /* starts at 1, and rises with each reload of the authority */
	Worker *worker;
	sd_event_source *timer;

	/* While the worker polls the files, it owns these members. */
	TlsSource identity_source, authority_source;
	Identity *new_identity;
	Authority *new_authority;
	char *known_lists, *known_lists_path;
	Error save_failure;
	char *problems;
} TlsFiles;

/* `site` must outlive `files`. Clear `files` even if this fails. */
int tls_files_start(TlsFiles *files, const Site *site, sd_event *loop, Error *error);
void tls_files_clear(TlsFiles *files);
