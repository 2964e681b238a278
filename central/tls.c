#include "central/tls.h"

#include <errno.h>
#include <gnutls/x509.h>
#include <sys/stat.h>

#include "common/text.h"

struct Tls {
	const Site *site;
	gnutls_certificate_credentials_t credentials;
};

DEFINE_AUTO(Tls, tls_free);

/* A host's key is root's alone, so the unit has systemd pass central a copy. */
static char *key_path(const Site *site)
{
	const char *passed = getenv("CREDENTIALS_DIRECTORY");
	bool usual = text_equal(site->certificates, CERTIFICATES_PATH);

	return string_format("%s/" KEY_FILE, passed && usual ? passed : site->certificates);
}

static int load_identity(Tls *tls, Error *error)
{
	const char *folder = tls->site->certificates;
	AUTO_FREE char *certificate = string_format("%s/" CERTIFICATE_FILE, folder);
	AUTO_FREE char *key = key_path(tls->site);

	if (access(certificate, R_OK) < 0)
		return fail_errno(error, -errno, "Cannot read %s", certificate);
	if (access(key, R_OK) < 0)
		return fail_errno(error, -errno, "Cannot read %s", key);

	int r = gnutls_certificate_set_x509_key_file(tls->credentials, certificate, key,
						     GNUTLS_X509_FMT_PEM);
	if (r < 0)
		return fail(error, -EINVAL, "Cannot use %s with %s/" KEY_FILE ": %s", certificate,
			    folder, gnutls_strerror(r));
	return 0;
}

static int load_authority(Tls *tls, Error *error)
{
	AUTO_FREE char *path = string_format("%s/" AUTHORITY_FILE, tls->site->certificates);
	struct stat status;

	if (stat(path, &status) < 0)
		return fail_errno(error, -errno, "Cannot read %s", path);

	int count = (S_ISDIR(status.st_mode) ? gnutls_certificate_set_x509_trust_dir
					     : gnutls_certificate_set_x509_trust_file)(
		tls->credentials, path, GNUTLS_X509_FMT_PEM);
	if (count <= 0)
		return fail(error, -EINVAL, "%s has no certificate of an authority in PEM form",
			    path);
	return 0;
}

int tls_load(const Site *site, Tls **tls, Error *error)
{
	AUTO(tls_free) Tls *loaded = NEW(Tls, 1);

	loaded->site = site;
	if (gnutls_certificate_allocate_credentials(&loaded->credentials) < 0)
		abort();

	int r = load_identity(loaded, error);
	if (r >= 0)
		r = load_authority(loaded, error);
	if (r >= 0)
		*tls = TAKE(loaded);
	return r;
}

void tls_free(Tls *tls)
{
	if (tls)
		gnutls_certificate_free_credentials(tls->credentials);
	free(tls);
}

void tls_prepare(const Tls *tls, gnutls_session_t session)
{
	gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls->credentials);
	gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUEST);
	/* A grid trusts some hundred authorities, and a client has only one certificate to offer.
	 */
	gnutls_certificate_send_x509_rdn_sequence(session, true);
}

int tls_offer_nothing(gnutls_session_t session, const gnutls_datum_t *authorities, int count,
		      const gnutls_pk_algorithm_t *algorithms, int algorithm_count,
		      gnutls_pcert_st **chain, unsigned *length, gnutls_privkey_t *key)
{
	return -1;
}

/* Its purpose is not checked: many host certificates name only that of a server. */
static int verify(gnutls_session_t session, Error *error)
{
	gnutls_datum_t words = { 0 };
	unsigned status;

	if (gnutls_certificate_verify_peers2(session, &status) < 0)
		return fail(error, -EACCES, "The client showed no certificate");
	if (status == 0)
		return 0;

	gnutls_certificate_verification_status_print(status, GNUTLS_CRT_X509, &words, 0);
	error_format(error, "The client's certificate is not valid. %s",
		     words.data ? text_strip((char *)words.data) : "");
	gnutls_free(words.data);
	return -EACCES;
}

/* A name with a NUL inside counts for nothing. */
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

int tls_identify(const Tls *tls, gnutls_session_t session, Peer *peer, Error *error)
{
	AUTO_FREE char **names = NULL;
	gnutls_x509_crt_t certificate;
	unsigned chain_length;
	size_t count = 0;

	int r = verify(session, error);
	if (r < 0)
		return r;

	if (gnutls_x509_crt_init(&certificate) < 0)
		abort();
	if (gnutls_x509_crt_import(certificate,
				   gnutls_certificate_get_peers(session, &chain_length),
				   GNUTLS_X509_FMT_DER) >= 0)
		names = tls_read_names(certificate, &count);
	gnutls_x509_crt_deinit(certificate);

	peer_from_names(peer, names, count, tls->site);
	for (size_t i = 0; i < count; i++)
		free(names[i]);
	return 0;
}
