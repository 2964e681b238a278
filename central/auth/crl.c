#include "central/auth/crl.h"

#include <errno.h>

#include "common/memory.h"
#include "common/text.h"

#define OID_DELTA_INDICATOR "2.5.29.27"
#define OID_DISTRIBUTION_POINT "2.5.29.28"

#define NOT_SIGNED (GNUTLS_CERT_SIGNATURE_FAILURE | GNUTLS_CERT_SIGNER_NOT_FOUND)

DEFINE_AUTO(Crl, crl_free);
DEFINE_AUTO(struct gnutls_x509_crl_int, gnutls_x509_crl_deinit);

static bool data_equal(const gnutls_datum_t *a, const gnutls_datum_t *b)
{
	return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

static int compare_serials(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(Serial));
}

static int read_serials(gnutls_x509_crl_t parsed, Crl *crl)
{
	gnutls_x509_crl_iter_t position = NULL;
	int r = 0;

	while (r >= 0) {
		Serial serial = { 0 };
		size_t size = sizeof(serial.bytes);

		r = gnutls_x509_crl_iter_crt_serial(parsed, &position, serial.bytes, &size, NULL);
		serial.size = (unsigned char)size;
		if (r >= 0)
			APPEND(crl->serials, crl->count, serial);
	}
	gnutls_x509_crl_iter_deinit(position);
	if (crl->count > 0)
		qsort(crl->serials, crl->count, sizeof(Serial), compare_serials);
	return r == GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE ? 0 : r;
}

static void read_extensions(gnutls_x509_crl_t parsed, Crl *crl)
{
	size_t size = sizeof(crl->number.bytes);
	char oid[128];

	if (gnutls_x509_crl_get_number(parsed, crl->number.bytes, &size, NULL) >= 0)
		crl->number.size = (unsigned char)size;

	for (unsigned i = 0;
	     gnutls_x509_crl_get_extension_oid(parsed, i, oid, &(size_t){ sizeof(oid) }) >= 0;
	     i++) {
		crl->is_delta = crl->is_delta || text_equal(oid, OID_DELTA_INDICATOR);
		if (text_equal(oid, OID_DISTRIBUTION_POINT) && !crl->distribution_point.data)
			gnutls_x509_crl_get_extension_data2(parsed, i, &crl->distribution_point);
	}
}

/* Several authorities may have one name, for example while a key is being replaced. */
static int find_signer(gnutls_x509_crl_t parsed, const gnutls_x509_crt_t *authorities, size_t count,
		       Crl *crl)
{
	/* A weak hash, or an authority without the CA flag, is no reason to let a revoked
	 * certificate in. */
	const unsigned flags = GNUTLS_VERIFY_DISABLE_CA_SIGN | GNUTLS_VERIFY_ALLOW_BROKEN;
	int r = 0;

	for (size_t i = 0; i < count; i++) {
		unsigned status = 0;

		if (!gnutls_x509_crl_check_issuer(parsed, authorities[i]))
			continue;
		if (gnutls_x509_crl_verify(parsed, &authorities[i], 1, flags, &status) >= 0 &&
		    !(status & NOT_SIGNED)) {
			crl->signer = authorities[i];
			return 0;
		}
		r = GNUTLS_E_PK_SIG_VERIFY_FAILED;
	}
	return r;
}

int crl_parse(const gnutls_datum_t *data, gnutls_x509_crt_fmt_t format,
	      const gnutls_x509_crt_t *authorities, size_t count, Crl **crl, Error *error)
{
	AUTO(gnutls_x509_crl_deinit) struct gnutls_x509_crl_int *parsed = NULL;
	AUTO(crl_free) Crl *made = NEW(Crl, 1);

	if (gnutls_x509_crl_init(&parsed) < 0)
		abort();

	int r = gnutls_x509_crl_import(parsed, data, format);
	if (r >= 0)
		r = find_signer(parsed, authorities, count, made);
	if (r >= 0)
		r = gnutls_x509_crl_get_raw_issuer_dn(parsed, &made->issuer);
	if (r >= 0)
		r = read_serials(parsed, made);
	if (r >= 0)
		r = gnutls_x509_crl_export2(parsed, GNUTLS_X509_FMT_PEM, &made->pem);
	if (r < 0)
		return fail(error, -EBADMSG, "%s", gnutls_strerror(r));

	read_extensions(parsed, made);
	made->this_update = gnutls_x509_crl_get_this_update(parsed);
	made->next_update = gnutls_x509_crl_get_next_update(parsed);
	*crl = TAKE(made);
	return 0;
}

void crl_free(Crl *crl)
{
	gnutls_free(crl->pem.data);
	gnutls_free(crl->issuer.data);
	gnutls_free(crl->distribution_point.data);
	free(crl->serials);
	free(crl);
}

bool crl_revokes(const Crl *crl, gnutls_x509_crt_t certificate)
{
	gnutls_datum_t issuer = { 0 };
	Serial serial = { 0 };
	size_t size = sizeof(serial.bytes);

	if (crl->count == 0)
		return false;
	if (gnutls_x509_crt_get_raw_issuer_dn(certificate, &issuer) < 0)
		return true;

	bool is_its_list = data_equal(&issuer, &crl->issuer) &&
			   (!crl->signer || gnutls_x509_crt_check_issuer(certificate, crl->signer));
	gnutls_free(issuer.data);
	if (!is_its_list)
		return false;
	if (gnutls_x509_crt_get_serial(certificate, serial.bytes, &size) < 0)
		return true;

	serial.size = (unsigned char)size;
	return bsearch(&serial, crl->serials, crl->count, sizeof(Serial), compare_serials);
}

static bool is_current(const Crl *crl)
{
	time_t now = time(NULL);

	return crl->this_update <= now && (crl->next_update == -1 || now < crl->next_update);
}

bool crl_replaces(const Crl *newer, const Crl *older)
{
	if (data_equal(&newer->pem, &older->pem))
		return true;
	if (!is_current(newer) || (newer->is_delta && !older->is_delta) ||
	    newer->signer != older->signer || !data_equal(&newer->issuer, &older->issuer) ||
	    !data_equal(&newer->distribution_point, &older->distribution_point))
		return false;
	return newer->this_update > older->this_update ||
	       (newer->this_update == older->this_update &&
		compare_serials(&newer->number, &older->number) > 0);
}
