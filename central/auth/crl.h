/* One certificate revocation list, in a form that is quick to search. */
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

/* Whatever the list's dates. */
bool crl_revokes(const Crl *crl, gnutls_x509_crt_t certificate);

/* When its successor is due, or -1 if it does not say. */
time_t crl_next_update(const Crl *crl);

/* Whether `older` is of no more use: `newer` is the same list, or a later and current edition. */
bool crl_replaces(const Crl *newer, const Crl *older);

const char *crl_pem(const Crl *crl);
