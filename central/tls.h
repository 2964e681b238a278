/* Central's certificate, and the check of each client's. */
#pragma once

#include <gnutls/abstract.h>

#include "central/peer.h"

typedef struct Tls Tls;

/* `site` must outlive it. */
int tls_load(const Site *site, Tls **tls, Error *error);
void tls_free(Tls *tls);

/* Before the handshake. */
void tls_prepare(const Tls *tls, gnutls_session_t session);

/* After it. A client without a valid certificate gets this far, so that it can be told why it is
 * refused, with -EACCES. */
int tls_identify(const Tls *tls, gnutls_session_t session, Peer *peer, Error *error);

/* Its DNS names, or without any its common name. The caller frees each, and the array. */
char **tls_read_names(gnutls_x509_crt_t certificate, size_t *count);

/* For libmicrohttpd, which does not start without a certificate of its own. */
int tls_offer_nothing(gnutls_session_t session, const gnutls_datum_t *authorities, int count,
		      const gnutls_pk_algorithm_t *algorithms, int algorithm_count,
		      gnutls_pcert_st **chain, unsigned *length, gnutls_privkey_t *key);
