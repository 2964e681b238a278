/* Parses one certificate revocation list into a form that is quick to search. */
#pragma once

#include <gnutls/x509.h>
#include <stdbool.h>

#include "common/error.h"

typedef struct Crl Crl;

/* It fails if the list is damaged, or names one of the authorities and lacks its signature. The
 * authorities must outlive the list. */
int crl_parse(const gnutls_datum_t *data, gnutls_x509_crt_fmt_t format,
	      const gnutls_x509_crt_t *authorities, size_t count, Crl **crl, Error *error);
void crl_free(Crl *crl);

/* The list counts even if it has expired or is not valid yet. */
bool crl_revokes(const Crl *crl, gnutls_x509_crt_t certificate);

/* When the next version of the list is due, or -1 if the list does not say. */
time_t crl_next_update(const Crl *crl);

/* Whether `newer` is the same list as `older`, or a later version that is valid now. */
bool crl_replaces(const Crl *newer, const Crl *older);

const char *crl_pem(const Crl *crl);
