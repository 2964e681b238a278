#include "central/auth/identity.h"

#include <errno.h>
#include <gnutls/x509.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/memory.h"
#include "common/text.h"

#define KEY_BYTES_MAX (64U << 10)
#define KEY_TIMEOUT_SECONDS 10

static void wipe(gnutls_datum_t *data)
{
	if (data->data)
		gnutls_memset(data->data, 0, data->size);
	gnutls_free(data->data);
}

#define AUTO_WIPE __attribute__((cleanup(wipe)))

static int read_file(const char *path, gnutls_datum_t *data, Error *error)
{
	if (access(path, R_OK) < 0)
		return fail_errno(error, -errno, "Cannot read %s", path);
	return gnutls_load_file(path, data) < 0 ? fail(error, -EIO, "Cannot read %s", path) : 0;
}

/* Only root may read the host's key, so systemd gives central a copy as it starts. Returns the
 * folder of that copy, or NULL if central must read the key itself. */
static const char *credentials_folder(const Site *site)
{
	return text_equal(site->certificates, CERTIFICATES_PATH) ? getenv("CREDENTIALS_DIRECTORY")
								 : NULL;
}

static int fetch_key(gnutls_datum_t *key, Error *error)
{
	const struct sockaddr_un address = { AF_UNIX, KEY_SOCKET };
	const struct timeval timeout = { .tv_sec = KEY_TIMEOUT_SECONDS };
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return fail_errno(error, -errno,
				  "Cannot ask cgquota-central-key.socket for the key");

	key->data = allocated(gnutls_malloc(KEY_BYTES_MAX));
	ssize_t size = recv(fd, key->data, KEY_BYTES_MAX, MSG_WAITALL);
	if (size <= 0)
		return fail(error, -EIO,
			    "cgquota-central-key.socket gave no key. Is " CERTIFICATES_PATH
			    "/" KEY_FILE " there?");
	key->size = (unsigned)size;
	return 0;
}

static int load_with_key(const Site *site, const gnutls_datum_t *key, Identity **identity,
			 Error *error)
{
	AUTO_FREE char *path = string_format("%s/" CERTIFICATE_FILE, site->certificates);
	AUTO(identity_unref) Identity *loaded = identity_ref(NEW(Identity, 1));
	AUTO_WIPE gnutls_datum_t certificate = { 0 };

	if (gnutls_certificate_allocate_credentials(&loaded->credentials) < 0)
		abort();

	int r = read_file(path, &certificate, error);
	if (r < 0)
		return r;

	r = gnutls_certificate_set_x509_key_mem(loaded->credentials, &certificate, key,
						GNUTLS_X509_FMT_PEM);
	if (r < 0)
		return fail(error, -EINVAL, "Cannot use %s with %s/" KEY_FILE ": %s", path,
			    site->certificates, gnutls_strerror(r));
	*identity = TAKE(loaded);
	return 0;
}

int identity_load(const Site *site, Identity **identity, Error *error)
{
	const char *folder = credentials_folder(site);
	AUTO_FREE char *path = string_format("%s/" KEY_FILE, folder ? folder : site->certificates);
	AUTO_WIPE gnutls_datum_t key = { 0 };

	int r = read_file(path, &key, error);
	return r < 0 ? r : load_with_key(site, &key, identity, error);
}

static bool is_valid_now(const Identity *identity)
{
	gnutls_x509_crt_t certificate;
	time_t now = time(NULL);
	gnutls_datum_t der;

	if (gnutls_x509_crt_init(&certificate) < 0)
		abort();

	bool valid = gnutls_certificate_get_crt_raw(identity->credentials, 0, 0, &der) >= 0 &&
		     gnutls_x509_crt_import(certificate, &der, GNUTLS_X509_FMT_DER) >= 0 &&
		     gnutls_x509_crt_get_activation_time(certificate) <= now &&
		     gnutls_x509_crt_get_expiration_time(certificate) > now;
	gnutls_x509_crt_deinit(certificate);
	return valid;
}

int identity_load_renewed(const Site *site, Identity **identity, Error *error)
{
	AUTO(identity_unref) Identity *loaded = NULL;
	AUTO_WIPE gnutls_datum_t key = { 0 };

	int r = identity_load(site, &loaded, error);
	if (r == -EINVAL && credentials_folder(site)) {
		r = fetch_key(&key, error);
		if (r >= 0)
			r = load_with_key(site, &key, &loaded, error);
	}
	if (r < 0)
		return r;
	if (!is_valid_now(loaded))
		return fail(error, -EKEYEXPIRED,
			    "%s/" CERTIFICATE_FILE " has expired, or is not valid yet.",
			    site->certificates);

	*identity = TAKE(loaded);
	return 0;
}

Identity *identity_ref(Identity *identity)
{
	identity->references++;
	return identity;
}

void identity_unref(Identity *identity)
{
	if (!identity || --identity->references > 0)
		return;

	gnutls_certificate_free_credentials(identity->credentials);
	free(identity);
}
