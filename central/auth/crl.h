/* Parses one certificate revocation list into a form that is quick to search. */
#pragma once

#include <gnutls/x509.h>
#include <stdbool.h>

#include "common/error.h"

/* The standard allows 20 bytes. */
typedef struct Serial {
	unsigned char size, bytes[39];
} Serial;

typedef struct Crl {
	gnutls_datum_t pem, issuer;
	gnutls_datum_t distribution_point; /* tells the lists apart if an authority has several */
	bool is_delta;
	/* NULL if the signer is not in the folder, as with an intermediate authority that clients
	 * send. The list still counts, because only root can have put it there. */
	gnutls_x509_crt_t signer;
	time_t this_update, next_update; /* `next_update` is -1 if the list does not say */
	Serial number;
	Serial *serials; /* sorted */
	size_t count;
} Crl;

/* It fails if the list is damaged, or names one of the authorities and lacks its signature. The
 * authorities must outlive the list. */
int crl_parse(const gnutls_datum_t *data, gnutls_x509_crt_fmt_t format,
	      const gnutls_x509_crt_t *authorities, size_t count, Crl **crl, Error *error);
void crl_free(Crl *crl);

/* The list counts even if it has expired or is not valid yet. */
bool crl_revokes(const Crl *crl, gnutls_x509_crt_t certificate);

/* Whether `newer` is the same list as `older`, or a later version that is valid now. */
bool crl_replaces(const Crl *newer, const Crl *older);
