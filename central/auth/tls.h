/* Sets up the TLS session of each connection, and verifies the client's certificate. */
#pragma once

#include "central/auth/peer.h"
#include "central/auth/tls_files.h"

typedef struct TlsSession {
	gnutls_session_t session;
	Identity *identity;
	uint64_t generation; /* of the authority that accepted the client, or 0 */
	time_t valid_until;
} TlsSession;

/* Call this before the handshake. Unref the session's identity when the connection closes. */
void tls_prepare(const TlsFiles *files, gnutls_session_t session, TlsSession *prepared);

/* Call this for each request. It verifies the client again if the authority has changed or the
 * certificate has expired. It fails with -EACCES. The handshake itself accepts any client, so that
 * central can tell the client why it is refused. */
int tls_identify(const TlsFiles *files, TlsSession *session, Peer *peer, Error *error);

/* Returns the certificate's DNS names, or its common name if it has none. The caller frees each
 * name and the array. */
char **tls_read_names(gnutls_x509_crt_t certificate, size_t *count);
