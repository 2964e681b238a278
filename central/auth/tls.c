#include "central/auth/tls.h"

#include <errno.h>
#include <gnutls/x509.h>

#include "common/memory.h"
#include "common/text.h"

#define CHAIN_LENGTH_MAX 16

/* A client's certificate, followed by the intermediate certificates that it sent. */
typedef struct Chain {
	gnutls_x509_crt_t certificates[CHAIN_LENGTH_MAX];
	unsigned length;
} Chain;

void tls_prepare(const TlsFiles *files, gnutls_session_t session, TlsSession *prepared)
{
	*prepared = (TlsSession){ session, .identity = identity_ref(files->identity) };
	gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, prepared->identity->credentials);
	gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUEST);
	/* Do not send the list of authorities. A grid has hundreds, and a client has only one
	 * certificate to choose from.  */
	gnutls_certificate_send_x509_rdn_sequence(session, true);
}

static void chain_clear(Chain *chain)
{
	while (chain->length > 0)
		gnutls_x509_crt_deinit(chain->certificates[--chain->length]);
}

static int read_chain(gnutls_session_t session, Chain *chain, Error *error)
{
	unsigned length = 0;
	const gnutls_datum_t *sent = gnutls_certificate_get_peers(session, &length);

	if (!sent || length == 0)
		return fail(error, -EACCES, "The client showed no certificate");
	if (length > CHAIN_LENGTH_MAX)
		return fail(error, -EACCES, "The client showed more than %d certificates",
			    CHAIN_LENGTH_MAX);

	for (unsigned i = 0; i < length; i++) {
		if (gnutls_x509_crt_init(&chain->certificates[chain->length++]) < 0)
			abort();
		if (gnutls_x509_crt_import(chain->certificates[i], &sent[i], GNUTLS_X509_FMT_DER) <
		    0)
			return fail(error, -EACCES, "The client's certificate cannot be read");
	}
	return 0;
}

/* This does not check the key's purpose, because many host certificates name only server use. */
static int verify(const Authority *authority, Chain chain, Error *error)
{
	gnutls_datum_t description = { 0 };
	unsigned status;

	if (gnutls_x509_trust_list_verify_crt(authority->trust, chain.certificates, chain.length,
					      GNUTLS_PROFILE_TO_VFLAGS(GNUTLS_PROFILE_LOW), &status,
					      NULL) < 0)
		status = GNUTLS_CERT_INVALID;
	for (unsigned i = 0; status == 0 && i < chain.length; i++)
		if (authority_revokes(authority, chain.certificates[i]))
			status = GNUTLS_CERT_INVALID | GNUTLS_CERT_REVOKED;
	if (status == 0)
		return 0;

	gnutls_certificate_verification_status_print(status, GNUTLS_CRT_X509, &description, 0);
	error_format(error, "The client's certificate is not valid. %s",
		     description.data ? text_strip((char *)description.data) : "");
	gnutls_free(description.data);
	return -EACCES;
}

/* A name that contains a NUL is ignored. */
char **tls_read_names(gnutls_x509_crt_t certificate, size_t *count)
{
	char **names = NULL, name[NAME_SIZE];
	bool has_dns_name = false;
	size_t size;

	for (unsigned i = 0;; i++) {
		size = sizeof(name);
		int type = gnutls_x509_crt_get_subject_alt_name(certificate, i, name, &size, NULL);
		if (type < 0 && type != GNUTLS_E_SHORT_MEMORY_BUFFER)
			break;
		has_dns_name = has_dns_name || type == GNUTLS_SAN_DNSNAME;
		if (type == GNUTLS_SAN_DNSNAME && strlen(name) == size)
			APPEND(names, *count, string_copy(name));
	}

	size = sizeof(name);
	if (!has_dns_name &&
	    gnutls_x509_crt_get_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0, 0, name,
					  &size) >= 0 &&
	    strlen(name) == size)
		APPEND(names, *count, string_copy(name));
	return names;
}

static void name_peer(const Site *site, gnutls_x509_crt_t certificate, Peer *peer)
{
	size_t count = 0;
	AUTO_FREE char **names = tls_read_names(certificate, &count);

	peer_from_names(peer, names, count, site);
	for (size_t i = 0; i < count; i++)
		free(names[i]);
}

int tls_identify(const TlsFiles *files, TlsSession *session, Peer *peer, Error *error)
{
	if (session->generation == files->generation && time(NULL) < session->valid_until)
		return 0;

	__attribute__((cleanup(chain_clear))) Chain chain = { 0 };
	session->generation = 0;
	peer_clear(peer);

	int r = read_chain(session->session, &chain, error);
	if (r < 0)
		return r;

	name_peer(files->site, chain.certificates[0], peer);
	r = verify(files->authority, chain, error);
	if (r < 0) {
		error_format(error, "%s: %s", peer->label, error->text);
		peer_clear(peer);
		return r;
	}

	session->generation = files->generation;
	session->valid_until = gnutls_x509_crt_get_expiration_time(chain.certificates[0]);
	return 0;
}
