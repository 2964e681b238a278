/* Central's certificate, and the check of each client's. */
#pragma once

#include <gnutls/abstract.h>
#include <systemd/sd-event.h>

#include "central/auth/identity.h"
#include "central/auth/peer.h"

typedef struct Tls Tls;

/* What goes with one connection. */
typedef struct TlsSession {
	gnutls_session_t session;
	Identity *identity;
	uint64_t generation; /* of the authority that accepted the client, or 0 */
	time_t valid_until;
} TlsSession;

/* `site` must outlive it. */
int tls_load(const Site *site, Tls **tls, Error *error);
void tls_free(Tls *tls);

/* From now on it takes up each change to the certificate, the key and the authority. */
int tls_watch(Tls *tls, sd_event *loop, Error *error);

/* Before the handshake. */
void tls_prepare(const Tls *tls, gnutls_session_t session, TlsSession *prepared);
void tls_session_clear(TlsSession *session);

/* After it, and for each request: the client is checked again once the authority has changed or its
 * certificate has ended. A client without a valid certificate gets this far, so that it can be told
 * why it is refused, with -EACCES. */
int tls_identify(const Tls *tls, TlsSession *session, Peer *peer, Error *error);

/* Its DNS names, or without any its common name. The caller frees each, and the array. */
char **tls_read_names(gnutls_x509_crt_t certificate, size_t *count);

/* For libmicrohttpd, which does not start without a certificate of its own. */
int tls_offer_nothing(gnutls_session_t session, const gnutls_datum_t *authorities, int count,
		      const gnutls_pk_algorithm_t *algorithms, int algorithm_count,
		      gnutls_pcert_st **chain, unsigned *length, gnutls_privkey_t *key);
