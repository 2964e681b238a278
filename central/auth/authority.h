/* Loads the certificate authorities that a machine trusts, with their revocation lists. */
#pragma once

#include "central/auth/crl.h"
#include "protocol/site.h"

typedef struct Authority {
	gnutls_x509_trust_list_t trust;
	gnutls_x509_crt_t *certificates;
	size_t certificate_count;
	Crl **lists;
	size_t list_count;
	char **problems; /* a sentence for each file that is damaged or out of date */
	size_t problem_count;
} Authority;

/* It fails only if there is no authority to trust. `known_lists` is what authority_export_lists
 * gave earlier, or NULL. Each known list stays in force until a file has a newer version of it.
 * So a lost or damaged list lets no revoked certificate back in. */
int authority_load(const Site *site, const char *known_lists, Authority **authority, Error *error);
void authority_free(Authority *authority);
DEFINE_AUTO(Authority, authority_free);

/* Returns the revocation lists in PEM form. The caller frees the text. */
char *authority_export_lists(const Authority *authority);

/* Whether a list names the certificate, or a trusted authority above it. */
bool authority_revokes(const Authority *authority, gnutls_x509_crt_t certificate);

/* The paths of the files that authority_load reads. The caller frees each, and the array. */
char **authority_list_files(const Site *site, size_t *count);
